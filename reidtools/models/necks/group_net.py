"""GroupNet (Su, Lu and Zhang, 2023)."""

import torch
from torch import Tensor, nn

from reidtools.models.features import Features
from reidtools.registry import MODELS


@MODELS.register_module()
class GroupNet(nn.Module):
    """v = v_inst(x) + sum_k p(k | x) v_k(x), with linear v_inst and v_k, and p = softmax(MLP(v_inst(x))).

    Reads `embedding` (B, C). Gives v (B, D) as `grouped` and `embedding`, and `group_probability` (B, groups).

    Args:
        out_channels: D; by default C.
        hidden_channels: The width of the MLP that predicts p.
    """

    def __init__(
        self, in_channels: int, out_channels: int | None = None, groups: int = 8, hidden_channels: int = 128
    ) -> None:
        super().__init__()
        width = out_channels or in_channels
        self.instance = nn.Linear(in_channels, width)
        self.groups = nn.Linear(in_channels, groups * width)
        self.attention = nn.Sequential(nn.Linear(width, hidden_channels), nn.ReLU(), nn.Linear(hidden_channels, groups))
        self.channels = {"grouped": width, "embedding": width}
        # Starting at v = x keeps what a pretrained backbone already knows.
        (nn.init.eye_ if width == in_channels else nn.init.orthogonal_)(self.instance.weight)
        nn.init.normal_(self.groups.weight, std=1e-3)
        nn.init.zeros_(self.instance.bias)
        nn.init.zeros_(self.groups.bias)

    def forward(self, embedding: Tensor) -> Features:
        instance = self.instance(embedding)
        probability = self.attention(instance).softmax(dim=1)
        per_group = self.groups(embedding).unflatten(1, (probability.shape[1], -1))
        grouped = instance + torch.einsum("bk,bkd->bd", probability, per_group)
        return {"embedding": grouped, "grouped": grouped, "group_probability": probability}
