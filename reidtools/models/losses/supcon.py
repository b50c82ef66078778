"""Supervised contrastive loss (Khosla et al., 2020)."""

import torch
from torch import Tensor, nn

from reidtools.models.losses.pairs import EXCLUDED, cosines, masked_mean, same_identity
from reidtools.registry import MODELS


@MODELS.register_module()
class SupConLoss(nn.Module):
    """Mean over anchors i that have a positive of -mean_p log(exp(s_ip / tau) / sum_(a != i) exp(s_ia / tau)).

    s is the cosine, and the anchor is not its own positive.
    """

    def __init__(self, temperature: float = 0.1) -> None:
        super().__init__()
        self.temperature = temperature

    def forward(self, embedding: Tensor, identity: Tensor) -> Tensor:
        itself = torch.eye(len(identity), dtype=torch.bool, device=identity.device)
        positive = same_identity(identity) & ~itself
        logits = (cosines(embedding, embedding) / self.temperature).masked_fill(itself, EXCLUDED)
        return masked_mean(-masked_mean(logits.log_softmax(dim=1), positive), positive.any(dim=1))
