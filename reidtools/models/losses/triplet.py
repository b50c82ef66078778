"""Batch-hard triplet loss (Hermans et al., 2017)."""

import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.models.losses.pairs import EXCLUDED, distances, same_identity
from reidtools.registry import MODELS


@MODELS.register_module()
class TripletLoss(nn.Module):
    """Mean over anchors of max(0, margin + max_p d_ip - min_n d_in), with Euclidean d.

    `margin=None` uses softplus(max_p d_ip - min_n d_in). An anchor with no negative adds 0.
    """

    def __init__(self, margin: float | None = 0.3, normalise: bool = False) -> None:
        super().__init__()
        self.margin, self.normalise = margin, normalise

    def forward(self, embedding: Tensor, identity: Tensor) -> Tensor:
        distance = distances(F.normalize(embedding) if self.normalise else embedding)
        positive = same_identity(identity)
        gap = (distance * positive).amax(dim=1) - distance.masked_fill(positive, -EXCLUDED).amin(dim=1)
        return (F.softplus(gap) if self.margin is None else F.relu(gap + self.margin)).mean()
