"""The local branch of RDE (Qin et al., CVPR 2024)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.models.features import Features
from reidtools.registry import MODELS


class MaskedBatchNorm(nn.BatchNorm1d):
    """Batch norm of tokens (B, L, C) whose statistics count only those in `mask` (B, L).

    Weighting, where indexing would make the host wait for the device to say how many there are.
    """

    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        tokens, mean, variance = tokens.float(), self.running_mean, self.running_var
        if self.training:
            count = mask.sum()
            weights = (mask / count.clamp(min=1))[..., None]
            mean = (weights * tokens).sum(dim=(0, 1))
            variance = (weights * (tokens - mean).square()).sum(dim=(0, 1))
            self.running_mean.lerp_(mean.detach(), self.momentum)
            self.running_var.lerp_(variance.detach() * count / (count - 1).clamp(min=1), self.momentum)
        return torch.addcmul(self.bias, tokens - mean, self.weight * (variance + self.eps).rsqrt())


@MODELS.register_module()
class LocalEmbedding(nn.Module):
    """`local` (B, D) = max over selected tokens of Linear(t) + MLP(t), for normalised tokens t (B, L, C).

    The MLP is Linear(C, D / 2), BN, ReLU, Linear(D / 2, D). A sample with no selected token gives zero.
    """

    mixed_precision = True

    def __init__(self, in_channels: int, out_channels: int = 1024) -> None:
        super().__init__()
        self.linear = nn.Linear(in_channels, out_channels)
        self.hidden = nn.Linear(in_channels, out_channels // 2, bias=False)
        self.norm = MaskedBatchNorm(out_channels // 2)
        self.output = nn.Linear(out_channels // 2, out_channels)
        self.channels = {"local": out_channels}

    def forward(self, tokens: Tensor, selected: Tensor) -> Features:
        tokens = F.normalize(tokens.float(), dim=2)
        embedded = self.linear(tokens) + self.output(self.norm(self.hidden(tokens), selected).relu())
        pooled = embedded.masked_fill(~selected[..., None], -torch.inf).max(dim=1).values.float()
        return {"local": pooled.masked_fill(~selected.any(dim=1, keepdim=True), 0)}
