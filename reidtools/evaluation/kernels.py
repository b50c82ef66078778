"""The two operations that evaluation spends its time in, each by the fastest library for the device."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

SORTED_COLUMNS = 1 << 15
SORTED_ROWS = 64


def products(first: Tensor, second: Tensor) -> Tensor:
    """first (M, D) @ second (N, D).T in fp32."""
    if first.is_cuda or not torch.backends.mkldnn.is_available():
        return first @ second.T
    # oneDNN uses the widest instructions on every maker's processor; `@` goes to MKL, which does on Intel's only.
    return torch.ops.mkldnn._linear_pointwise(first, second, None, "none", [], "")


def count_at_least(scores: Tensor, thresholds: Tensor) -> Tensor:
    """For scores (Q, G) and thresholds (Q, M), how many scores of the row are >= each threshold, (Q, M).

    Each tile's values are put in order and searched. That needs no permutation, runs in SIMD within the cache, and
    costs the same however many thresholds there are and wherever they fall.
    """

    def count_rows(rows: Tensor, limits: Tensor) -> Tensor:
        below = torch.zeros_like(limits, dtype=torch.int64)
        for tile in rows.split(SORTED_COLUMNS, dim=1):
            ordered = tile.sort(dim=1).values if tile.is_cuda else torch.from_numpy(np.sort(tile.numpy(), axis=1))
            below += torch.searchsorted(ordered, limits)
        return rows.shape[1] - below

    if scores.is_cuda:
        return count_rows(scores, thresholds)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return torch.cat(list(pool.map(count_rows, scores.split(SORTED_ROWS), thresholds.split(SORTED_ROWS))))
