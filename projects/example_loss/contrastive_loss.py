"""A loss that lives outside reidtools."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.registry import MODELS


@MODELS.register_module()
class ContrastiveLoss(nn.Module):
    """Mean of 1 - cos over pairs of one identity, plus mean of max(0, cos - margin) over the other pairs."""

    def __init__(self, margin: float = 0.2) -> None:
        super().__init__()
        self.margin = margin

    def forward(self, embedding: Tensor, identity: Tensor) -> Tensor:
        """The parameter names say what it reads: `embedding` (B, C) and `identity` (B,), of all ranks."""
        cosine = F.normalize(embedding) @ F.normalize(embedding).T
        same = identity[:, None] == identity[None]
        return torch.mean(1 - cosine[same]) + F.relu(cosine[~same] - self.margin).mean()
