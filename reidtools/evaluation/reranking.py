"""k-reciprocal re-ranking (Zhong et al., CVPR 2017) with sparse matrices.

Queries and gallery together are N items. d is the squared Euclidean distance between unit features, divided by
its row's maximum. Nothing of size N x N is ever held.
"""

from itertools import accumulate, combinations_with_replacement, pairwise

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor

from reidtools.evaluation.kernels import products
from reidtools.evaluation.similarity import Scorer, cosine_scorer

TILE = 2048
JACCARD_ROWS = 32


def reranking_scorer(
    query: Tensor, gallery: Tensor, across: bool = False, k1: int = 20, k2: int = 6, weight: float = 0.3
) -> Scorer:
    """Scores -((1 - weight) Jaccard distance + weight d) between the items' k-reciprocal encodings.

    Args:
        across: Each item takes its neighbours in turn from its own side and from the other. Where the sides are two
            modalities, the gap between them would otherwise keep most neighbours on the item's own.
    """
    items = torch.cat([query, gallery])
    items = F.normalize(items, out=items)
    sides = [len(query), len(gallery)] if across else [len(items)]
    nearest, farthest = _nearest_and_farthest(items, sides, min(max(k1 + 1, k2), len(items)))
    spread = (1 - farthest).clamp(min=1e-12)  # d = (1 - cosine) / spread
    encoding = _encode(items, _expanded_neighbours(nearest, k1), spread)
    encoding = _adjacency(nearest[:, :k2]) @ encoding / nearest[:, :k2].shape[1]
    query_codes, gallery_by_column = encoding[: len(query)], encoding[len(query) :].T.tocsr()
    cosines = cosine_scorer(query, gallery)

    def scorer(rows: slice) -> Tensor:
        scores = cosines(rows).sub_(1).mul_(weight / spread[rows, None])
        for start in range(0, len(scores), JACCARD_ROWS):
            part = scores[start : start + JACCARD_ROWS]
            codes = query_codes[rows.start + start : rows.start + start + len(part)]
            overlap = torch.from_numpy(_sum_of_minima(codes, gallery_by_column)).to(part)
            part.add_(overlap / (2 - overlap) - 1, alpha=1 - weight)
        return scores

    return scorer


def _nearest_and_farthest(items: Tensor, sides: list[int], count: int) -> tuple[np.ndarray, Tensor]:
    """(each item's `count` nearest, itself first (N, count); its lowest cosine (N,)).

    `sides` cuts the items into runs, which give neighbours in turn. Cosines are symmetric, so each tile above the
    diagonal serves its rows and its columns.
    """
    best = items.new_full((len(sides), len(items), count), -torch.inf)
    nearest = torch.zeros_like(best, dtype=torch.int64)
    farthest = items.new_ones(len(items))
    runs = enumerate(pairwise(accumulate(sides, initial=0)))
    spans = [(side, slice(at, min(at + TILE, end))) for side, (start, end) in runs for at in range(start, end, TILE)]

    def absorb(tile: Tensor, rows: slice, columns: slice, turn: int) -> None:
        values, places = tile.topk(min(count, tile.shape[1]), dim=1, sorted=False)
        best[turn, rows], order = torch.cat([best[turn, rows], values], dim=1).topk(count, dim=1)
        nearest[turn, rows] = torch.cat([nearest[turn, rows], places + columns.start], dim=1).gather(1, order)

    for (row_side, rows), (column_side, columns) in combinations_with_replacement(spans, 2):
        tile, turn = products(items[rows], items[columns]), int(row_side != column_side)
        farthest[rows].clamp_(max=tile.amin(dim=1))
        if rows == columns:
            tile.fill_diagonal_(torch.inf)
        else:
            farthest[columns].clamp_(max=tile.amin(dim=0))
            absorb(tile.T.contiguous(), columns, rows, turn)
        absorb(tile, rows, columns, turn)
    best, nearest = (each.permute(1, 2, 0).flatten(1) for each in (best, nearest))
    found_first = best.isneginf().argsort(dim=1, stable=True)  # a small side runs out
    return nearest.gather(1, found_first[:, :count]).cpu().numpy(), farthest


def _adjacency(neighbours: np.ndarray) -> csr_array:
    """(N, N) with a 1 for each of a row's neighbours."""
    size, count = neighbours.shape
    ones = np.ones(neighbours.size, np.float32)
    return csr_array((ones, neighbours.flatten(), np.arange(0, neighbours.size + 1, count)), shape=(size, size))


def _reciprocal(nearest: np.ndarray, k: int) -> csr_array:
    """R(i, k): the items among i's k nearest that also have i among theirs."""
    adjacency = _adjacency(nearest[:, : k + 1])
    return adjacency.multiply(adjacency.T).tocsr()


def _expanded_neighbours(nearest: np.ndarray, k1: int) -> csr_array:
    """R(i, k1), joined by R(j, k1 / 2) for each j in it if more than two thirds of that set lie in R(i, k1)."""
    wide, narrow = _reciprocal(nearest, k1), _reciprocal(nearest, round(k1 / 2))
    shared = (wide @ narrow.T).multiply(wide).tocsr()
    shared.data = (3 * shared.data > 2 * np.diff(narrow.indptr)[shared.indices]).astype(np.float32)
    shared.eliminate_zeros()
    return (wide + shared @ narrow).tocsr()


def _encode(items: Tensor, neighbours: csr_array, spread: Tensor) -> csr_array:
    """Row i holds exp(-d_ij) at its neighbours j, scaled to sum to 1."""
    rows, columns = (torch.from_numpy(index).long().to(items.device) for index in neighbours.tocoo().coords)
    step = max((1 << 18) // items.shape[1], 1)  # pairs whose features fit in the cache
    pairs = zip(rows.split(step), columns.split(step), strict=True)
    cosines = torch.cat([items.index_select(0, i).mul_(items.index_select(0, j)).sum(dim=1) for i, j in pairs])
    weights = ((cosines - 1) / spread[rows]).clamp(-1, 0).exp()
    weights /= torch.zeros_like(spread).index_add_(0, rows, weights)[rows]
    return csr_array((weights.cpu().numpy(), neighbours.indices, neighbours.indptr), shape=neighbours.shape)


def _sum_of_minima(codes: csr_array, gallery_by_column: csr_array) -> np.ndarray:
    """sum_c min(codes[q, c], gallery[g, c]) as dense (Q, G), visiting only the columns that both have."""
    partners = gallery_by_column[codes.indices]  # one row for each entry of `codes`
    np.minimum(partners.data, np.repeat(codes.data, np.diff(partners.indptr)), out=partners.data)
    # Rows of one query are adjacent, so dropping the boundaries between them makes `toarray` add them up.
    shape = (codes.shape[0], partners.shape[1])
    return csr_array((partners.data, partners.indices, partners.indptr[codes.indptr]), shape=shape).toarray()
