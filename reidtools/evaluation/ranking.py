"""Rank-n, mAP and mINP, by counting what scores at least as high as each match."""

from typing import NamedTuple

import torch
from torch import Tensor

from reidtools.evaluation.kernels import count_at_least
from reidtools.evaluation.matches import Matches
from reidtools.evaluation.similarity import Scorer

RANKS = (1, 5, 10, 20)


class QueryResults(NamedTuple):
    """One value for each query; `first_rank` is 0, and the others NaN, where it has no match."""

    first_rank: Tensor
    ap: Tensor
    trapezoid_ap: Tensor
    inp: Tensor

    def summary(self) -> dict[str, float]:
        """Means over the queries that have a match, in percent, and how many have one and have none."""
        scored = self.first_rank > 0
        columns = {f"Rank-{rank}": self.first_rank <= rank for rank in RANKS}
        columns |= {"mAP": self.ap, "mINP": self.inp, "mAP-trapezoid": self.trapezoid_ap}
        means = {name: 100 * values[scored].double().mean().item() for name, values in columns.items()}
        return means | {"queries": int(scored.sum()), "skipped": int((~scored).sum())}


def rank_queries(scorer: Scorer, matches: Matches) -> QueryResults:
    """A query's j-th best of G matches has rank r_j = j + the impostors that score at least as high.

    So a tie goes to the impostor. AP = mean of j / r_j, and INP = G / r_G. Trapezoid AP averages j / r_j with the
    precision just before, (j - 1) / (r_j - 1), which is 1 at r_j = 1.
    """
    matches.answerable()
    identities, gallery_groups = matches.gallery.identity.unique(return_inverse=True)
    results = []
    for match_scores, impostors in matches.split_scores(scorer):
        kept = match_scores > -torch.inf
        count = kept.sum(dim=1)
        j = torch.arange(1, kept.shape[1] + 1, device=kept.device, dtype=torch.float64)
        ranks = j + count_at_least(impostors, match_scores)
        first_rank = ranks[:, 0].long()
        if matches.rule.count_identities:
            best = impostors.new_full((len(impostors), len(identities)), -torch.inf)
            best.scatter_reduce_(1, gallery_groups.expand_as(impostors), impostors, "amax")
            first_rank = 1 + (best >= match_scores[:, :1]).sum(dim=1)
        ap = (j / ranks * kept).sum(dim=1) / count
        ap_before = (torch.where(ranks > 1, (j - 1) / (ranks - 1), 1) * kept).sum(dim=1) / count
        inp = count / (ranks * kept).amax(dim=1)
        results.append((first_rank * (count > 0), ap, (ap + ap_before) / 2, inp))
        del impostors  # before the next block is made
    return QueryResults(*map(torch.cat, zip(*results, strict=True)))
