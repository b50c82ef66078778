"""Pairwise quantities that the losses share. All stay finite, with their gradients, on empty masks."""

import torch
import torch.nn.functional as F
from torch import Tensor

# Finite, unlike -inf, so that a row with nothing in its mask gives no NaN.
EXCLUDED = -1e9


def same_identity(identity: Tensor) -> Tensor:
    """(B, B), true on the diagonal too."""
    return identity[:, None] == identity[None]


def cosines(first: Tensor, second: Tensor) -> Tensor:
    return F.normalize(first) @ F.normalize(second).T


def distances(x: Tensor) -> Tensor:
    """Euclidean distances (B, B), with a zero gradient where rows coincide."""
    products = x @ x.T
    norms = products.diagonal()
    return (norms[:, None] + norms[None] - 2 * products).clamp(min=1e-12).sqrt()


def masked_softmax(logits: Tensor, mask: Tensor) -> Tensor:
    """Softmax over each row's masked entries, and zero elsewhere."""
    return logits.masked_fill(~mask, EXCLUDED).softmax(dim=1) * mask


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean of the masked entries along the last axis, or zero if there are none."""
    return torch.where(mask, values, 0).sum(dim=-1) / mask.sum(dim=-1).clamp(min=1)


def group_means(x: Tensor, members: Tensor) -> Tensor:
    """Row i of the result is the mean of the rows of x (B, C) that row i of `members` (B, B) marks."""
    return members.to(x.dtype) @ x / members.sum(dim=1, keepdim=True).clamp(min=1)
