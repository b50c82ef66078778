"""The centre loss of the hybrid-token method."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.models.losses.pairs import group_means, same_identity
from reidtools.registry import MODELS


@MODELS.register_module()
class CentreLoss(nn.Module):
    """Mean of |z_i - c_(y_i)|^2 over `image` and `text` (B, C); c is an identity's batch mean over both.

    Centres pool both because a random batch seldom repeats an identity, so within one the loss would be 0.

    Args:
        normalise: L2-normalise z first, so that shrinking it cannot lower the loss.
    """

    def __init__(self, normalise: bool = True) -> None:
        super().__init__()
        self.normalise = normalise

    def forward(self, image: Tensor, text: Tensor, identity: Tensor) -> Tensor:
        both = torch.cat([image, text])
        both = F.normalize(both) if self.normalise else both
        return (both - group_means(both, same_identity(identity.repeat(2)))).square().sum(dim=1).mean()
