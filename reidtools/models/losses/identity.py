"""Classification over the training identities."""

import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.registry import MODELS


@MODELS.register_module()
class IdentityLoss(nn.Module):
    """Cross-entropy of a bias-free linear classifier on `embedding` (B, C).

    With label smoothing eps and N classes, the target is eps / N off the label and 1 - eps + eps / N on it.
    """

    per_sample = True

    def __init__(self, in_channels: int, num_classes: int, smoothing: float = 0.0) -> None:
        super().__init__()
        self.smoothing = smoothing
        self.classifier = nn.Linear(in_channels, num_classes, bias=False)
        nn.init.normal_(self.classifier.weight, std=1e-3)

    def forward(self, embedding: Tensor, identity: Tensor) -> Tensor:
        return F.cross_entropy(self.classifier(embedding), identity, label_smoothing=self.smoothing)
