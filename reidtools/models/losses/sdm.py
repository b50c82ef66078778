"""Similarity distribution matching (Jiang and Ye, CVPR 2023)."""

from torch import Tensor, nn

from reidtools.models.losses.pairs import cosines, same_identity
from reidtools.registry import MODELS


@MODELS.register_module()
class SDMLoss(nn.Module):
    """Mean over rows of KL(softmax(cos / tau) || q + 1e-8), both directions added.

    q spreads 1 evenly over a row's matches between `image` and `text` (B, C).
    """

    def __init__(self, temperature: float = 0.02) -> None:
        super().__init__()
        self.temperature = temperature

    def forward(self, image: Tensor, text: Tensor, identity: Tensor) -> Tensor:
        logits, positive = cosines(image, text) / self.temperature, same_identity(identity)
        log_target = (positive / positive.sum(dim=1, keepdim=True) + 1e-8).log()

        def divergence(rows: Tensor) -> Tensor:
            log_predicted = rows.log_softmax(dim=1)
            return (log_predicted.exp() * (log_predicted - log_target)).sum(dim=1).mean()

        return divergence(logits) + divergence(logits.T)
