"""Deciding "same or not": true-positive rates at fixed false-match rates, and their cosine thresholds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from reidtools.evaluation.matches import Matches
from reidtools.evaluation.similarity import Scorer

FALSE_MATCH_RATES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
# A power of two, so that scaling a cosine is exact and a bin's edge is exactly the threshold.
STEPS_PER_UNIT = 1 << 15
_ZERO_BIN = STEPS_PER_UNIT + 2


def cosine_histogram(cosines: Tensor) -> Tensor:
    """Bin b counts floor(cosine x `STEPS_PER_UNIT`) = b - `_ZERO_BIN`, leaving out -inf. The last bin stays empty."""
    counts = torch.zeros(2 * _ZERO_BIN, dtype=torch.int64, device=cosines.device)
    for part in cosines.flatten().split(1 << 20):
        bins = (part * STEPS_PER_UNIT).floor_().add_(_ZERO_BIN).clamp_(min=0).int()
        counts += bins.bincount(minlength=len(counts))
    counts[0] = 0
    return counts


def bin_edges() -> np.ndarray:
    """The lowest cosine of each bin."""
    return np.arange(-_ZERO_BIN, _ZERO_BIN) / STEPS_PER_UNIT


def pair_histograms(scorer: Scorer, matches: Matches) -> Tensor:
    """(2, bins): the cosines of true pairs, then of impostor pairs."""
    histograms: Any = 0
    for match_scores, impostors in matches.split_scores(scorer):
        histograms += torch.stack([cosine_histogram(match_scores), cosine_histogram(impostors)])
        del impostors  # before the next block is made
    return histograms


def verify(scorer: Scorer, matches: Matches, rates: Sequence[float] = FALSE_MATCH_RATES) -> dict[str, float]:
    """For each rate, the lowest threshold t (in steps of 2^-15) at which "same if cosine >= t" accepts at most that
    share of impostor pairs, and the percentage of true pairs that it accepts.

    A rate is left out if it would rest on fewer than ten false matches.
    """
    true_accepted, false_accepted = pair_histograms(scorer, matches).flip(1).cumsum(dim=1).flip(1).double()
    figures = {}
    for rate in rates:
        if (allowed := rate * false_accepted[0]) >= 10:
            edge = int((false_accepted > allowed).sum())
            figures[f"TPR@FMR={rate:.0e}"] = 100 * float(true_accepted[edge] / true_accepted[0])
            figures[f"threshold@FMR={rate:.0e}"] = float(bin_edges()[edge])
    return {name.replace("e-0", "e-"): value for name, value in figures.items()}
