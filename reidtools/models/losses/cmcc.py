"""Cross-modality contrastive-centre loss (Gao et al., ACM MM 2021)."""

import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.models.losses.pairs import EXCLUDED, distances, group_means, masked_mean, same_identity
from reidtools.registry import MODELS
from reidtools.structures import Modality


@MODELS.register_module()
class CMCCLoss(nn.Module):
    """Mean over identities k of softplus(|c_k^rgb - c_k^ir| - min_(j != k) |c_k - c_j|).

    c_k^m is the mean embedding of identity k in modality m, and c_k the mean of its two centres. Identities that
    the batch holds in one modality only take no part.

    Args:
        normalise: L2-normalise the embeddings first.
    """

    def __init__(self, normalise: bool = False) -> None:
        super().__init__()
        self.normalise = normalise

    def forward(self, embedding: Tensor, identity: Tensor, modality: Tensor) -> Tensor:
        embedding = F.normalize(embedding) if self.normalise else embedding
        # Each sample carries its identity's centres: shapes are fixed, and the first sample speaks for them.
        same = same_identity(identity)
        in_rgb, in_ir = same & (modality == Modality.RGB), same & (modality == Modality.IR)
        rgb, ir = group_means(embedding, in_rgb), group_means(embedding, in_ir)
        speaks = in_rgb.any(dim=1) & in_ir.any(dim=1) & ~same.tril(-1).any(dim=1)
        inter = distances((rgb + ir) / 2).masked_fill(same | ~speaks, -EXCLUDED).amin(dim=1)
        return masked_mean(F.softplus((rgb - ir).norm(dim=1) - inter), speaks)
