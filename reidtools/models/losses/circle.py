"""Circle loss over the pairs of a batch (Sun et al., CVPR 2020)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.models.losses.pairs import EXCLUDED, cosines, masked_mean, same_identity
from reidtools.registry import MODELS


@MODELS.register_module()
class CircleLoss(nn.Module):
    """Mean over anchors with a positive and a negative of softplus(logsumexp_n(l_n) + logsumexp_p(l_p)).

    For cosines s and margin m, l_n = scale a_n (s_n - m) and l_p = -scale a_p (s_p - 1 + m). The weights
    a_n = max(0, s_n + m) and a_p = 1 + m - s_p carry no gradient. The anchor is not its own positive.
    """

    def __init__(self, margin: float = 0.25, scale: float = 64.0) -> None:
        super().__init__()
        self.margin, self.scale = margin, scale

    def forward(self, embedding: Tensor, identity: Tensor) -> Tensor:
        cosine, margin, same = cosines(embedding, embedding), self.margin, same_identity(identity)
        positive = same & ~torch.eye(len(identity), dtype=torch.bool, device=identity.device)
        pull = -self.scale * (1 + margin - cosine.detach()) * (cosine - 1 + margin)
        push = self.scale * F.relu(cosine.detach() + margin) * (cosine - margin)
        gap = pull.masked_fill(~positive, EXCLUDED).logsumexp(dim=1) + push.masked_fill(same, EXCLUDED).logsumexp(dim=1)
        return masked_mean(F.softplus(gap), positive.any(dim=1) & ~same.all(dim=1))
