"""Choosing the local tokens that describe a person. Selections are (B, L) masks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from reidtools.models.features import Features
from reidtools.registry import MODELS


def top_mask(scores: Tensor, allowed: Tensor, count: Tensor | int) -> Tensor:
    """Marks the `count` highest allowed scores along the last axis; the earlier token wins a tie."""
    order = scores.masked_fill(~allowed, -torch.inf).argsort(dim=-1, descending=True, stable=True)
    return allowed & (order.argsort(dim=-1) < count)


def share_of(valid: Tensor, share: float) -> Tensor:
    """ceil(share x valid tokens), (B, 1). The margin keeps 0.3 x 10 from rounding up to 4."""
    return (valid.sum(dim=1, keepdim=True) * share - 1e-4).ceil()


@MODELS.register_module()
class AttentionSelection(nn.Module):
    """RDE's baseline: `selected` is the top `ratio` of valid tokens by attention averaged over heads."""

    def __init__(self, ratio: float = 0.3) -> None:
        super().__init__()
        self.ratio = ratio

    def forward(self, attention: Tensor, valid: Tensor) -> Features:
        return {"selected": top_mask(attention.mean(dim=1), valid, share_of(valid, self.ratio))}


@MODELS.register_module()
class SpatialEnergySelection(nn.Module):
    """`selected` = S1 + S2, topped up by mean attention to a minimum cover, and never cut.

    S1 (`by_attention`) is the union over heads of each head's `per_head` most attended tokens. S2 (`by_norm`)
    holds the `norm_ratio` of valid tokens with the largest norm outside S1. `background` (B, C) is the mean of the
    normalised valid tokens outside S1 + S2, before the top-up, and zero where there are none.
    """

    def __init__(self, in_channels: int, per_head: int = 2, norm_ratio: float = 0.1, cover: float = 0.3) -> None:
        super().__init__()
        self.per_head, self.norm_ratio, self.cover = per_head, norm_ratio, cover
        self.channels = {"background": in_channels}

    def forward(self, tokens: Tensor, attention: Tensor, valid: Tensor) -> Features:
        by_attention = top_mask(attention, valid[:, None], self.per_head).any(dim=1)
        by_norm = top_mask(tokens.detach().norm(dim=2), valid & ~by_attention, share_of(valid, self.norm_ratio))
        chosen = by_attention | by_norm
        rest = valid & ~chosen
        shortfall = share_of(valid, self.cover) - chosen.sum(dim=1, keepdim=True)
        weights = rest / rest.sum(dim=1, keepdim=True).clamp(min=1)
        return {
            "selected": chosen | top_mask(attention.mean(dim=1), rest, shortfall),
            "by_attention": by_attention,
            "by_norm": by_norm,
            "background": torch.einsum("bl,blc->bc", weights, F.normalize(tokens, dim=2)),
        }
