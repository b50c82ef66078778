"""Triplet alignment loss (Qin et al., CVPR 2024)."""

import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.models.losses.pairs import EXCLUDED, cosines, masked_softmax, same_identity
from reidtools.registry import MODELS


@MODELS.register_module()
class TALLoss(nn.Module):
    """Sum over anchors, in both directions, of max(0, m - sum_p a_p s_p + tau logsumexp_n(s_n / tau)).

    s is the cosine between `image` and `text` (B, C), and a the detached softmax of s / tau over positives.
    An anchor with no negative adds 0.
    """

    def __init__(self, margin: float = 0.1, temperature: float = 0.015) -> None:
        super().__init__()
        self.margin, self.temperature = margin, temperature

    def forward(self, image: Tensor, text: Tensor, identity: Tensor) -> Tensor:
        cosine, positive = cosines(image, text), same_identity(identity)
        return self._one_direction(cosine, positive) + self._one_direction(cosine.T, positive)

    def _one_direction(self, cosine: Tensor, positive: Tensor) -> Tensor:
        logits = cosine / self.temperature
        pull = (masked_softmax(logits.detach(), positive) * cosine).sum(dim=1)
        push = self.temperature * logits.masked_fill(positive, EXCLUDED).logsumexp(dim=1)
        return F.relu(self.margin - pull + push).sum()
