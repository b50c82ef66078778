"""Weighted regularisation triplet loss (Ye et al., 2021)."""

import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.models.losses.pairs import distances, masked_mean, masked_softmax, same_identity
from reidtools.registry import MODELS


@MODELS.register_module()
class WRTLoss(nn.Module):
    """Mean over anchors that have a negative of softplus(sum_p w_p d_ip - sum_n w_n d_in), with Euclidean d.

    w_p is the softmax of d over positives, the anchor included; w_n is the softmax of -d over negatives.

    Args:
        normalise: L2-normalise the embeddings first.
        squared: softplus takes x |x| in place of x, which stresses the hard anchors (Ye et al., ICCV 2021).
    """

    def __init__(self, normalise: bool = True, squared: bool = False) -> None:
        super().__init__()
        self.normalise, self.squared = normalise, squared

    def forward(self, embedding: Tensor, identity: Tensor) -> Tensor:
        distance = distances(F.normalize(embedding) if self.normalise else embedding)
        positive = same_identity(identity)
        weights = masked_softmax(distance, positive) - masked_softmax(-distance, ~positive)
        gap = (weights * distance).sum(dim=1)
        return masked_mean(F.softplus(gap * gap.abs() if self.squared else gap), ~positive.all(dim=1))
