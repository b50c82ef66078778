"""Scorers: functions from a slice of queries to their scores against the whole gallery, higher being closer."""

from collections.abc import Callable, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from reidtools.evaluation.kernels import products

Scorer = Callable[[slice], Tensor]

# The most scores held at once: 256 MB.
BLOCK_SCORES = 1 << 26


def blocks(rows: int, row_cost: int) -> Iterator[slice]:
    """Slices of `rows` that each hold at most `BLOCK_SCORES` scores, at `row_cost` a row."""
    step = max(BLOCK_SCORES // max(row_cost, 1), 1)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def inverse_norms(features: Tensor) -> Tensor:
    return torch.linalg.vector_norm(features, dim=1).clamp(min=1e-12).reciprocal()


def cosine_scorer(query: Tensor, gallery: Tensor) -> Scorer:
    """Cosines. The scores are scaled, not the gallery, which is never copied."""
    scale = inverse_norms(gallery)
    return lambda rows: products(F.normalize(query[rows]), gallery).mul_(scale)


def expand_queries(query: Tensor, gallery: Tensor, neighbours: int = 5, power: float = 3.0) -> Tensor:
    """Alpha query expansion (Radenovic et al., 2018): q + sum over its nearest g of max(cos(q, g), 0)^power g."""
    scorer, expanded = cosine_scorer(query, gallery), F.normalize(query)
    for rows in blocks(len(query), len(gallery) + neighbours * query.shape[1]):
        cosines, nearest = scorer(rows).topk(min(neighbours, len(gallery)), dim=1)
        expanded[rows] += torch.einsum(
            "qk,qkd->qd", cosines.clamp(min=0) ** power, F.normalize(gallery[nearest], dim=2)
        )
    return expanded
