"""Classification by cosine, with a margin (CosFace; Wang et al., CVPR 2018)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from reidtools.models.losses.identity import IdentityLoss
from reidtools.models.losses.pairs import cosines
from reidtools.registry import MODELS


@MODELS.register_module()
class MarginIdentityLoss(IdentityLoss):
    """Cross-entropy of scale (cos(`embedding`, w_k) - margin [k is the label]), with a learned w_k an identity."""

    def __init__(
        self, in_channels: int, num_classes: int, scale: float = 30.0, margin: float = 0.2, smoothing: float = 0.0
    ) -> None:
        super().__init__(in_channels, num_classes, smoothing)
        self.scale, self.margin = scale, margin

    def forward(self, embedding: Tensor, identity: Tensor) -> Tensor:
        cosine = cosines(embedding, self.classifier.weight)
        margins = torch.zeros_like(cosine).scatter_(1, identity[:, None], self.margin)
        return F.cross_entropy(self.scale * (cosine - margins), identity, label_smoothing=self.smoothing)
