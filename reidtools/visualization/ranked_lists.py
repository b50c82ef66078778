"""Queries with their nearest gallery images, as the main protocol ranks them."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F

from reidtools.evaluation.api import pair_up
from reidtools.evaluation.matches import Matches
from reidtools.evaluation.metric import ReIDMetric, trial_labels
from reidtools.evaluation.ranking import QueryResults, rank_queries
from reidtools.evaluation.similarity import cosine_scorer


class Hit(NamedTuple):
    row: int
    score: float
    correct: bool


class RankedLists:
    """The first trial of the main protocol of a metric that has been evaluated."""

    def __init__(self, metric: ReIDMetric) -> None:
        self.records, self.protocol = metric.records, metric.protocols[0]
        self.trial = self.protocol.trials[0]
        self.scorer = cosine_scorer(*map(F.normalize, metric.embeddings.of_trial(self.protocol, self.trial)))
        self.matches: Matches = pair_up(*trial_labels(self.records, self.protocol, self.trial))
        self.results: QueryResults = rank_queries(self.scorer, self.matches)
        self.scored = np.flatnonzero(self.results.first_rank.numpy())

    def caption(self, query: int) -> str | None:
        """The query's sentence, if it is one."""
        captions = self.records.caption
        return captions[self.trial.query[query]] if self.protocol.text_queries and captions is not None else None

    def hits(self, query: int, count: int) -> list[Hit]:
        """The nearest images that the rule does not ignore. As in the scores, an impostor wins a tie."""
        rows = slice(query, query + 1)
        scores = self.scorer(rows)
        impostors = scores.clone()
        match_columns = self.matches.take_matches(rows, impostors)[1][0]
        correct = torch.zeros(scores.shape[1], dtype=torch.bool).index_fill(0, match_columns[match_columns >= 0], True)
        kept = torch.where(correct, scores[0], impostors[0])
        order = np.lexsort((correct.numpy(), -kept.numpy()))[: min(count, int(kept.isfinite().sum()))]
        return [Hit(int(self.trial.gallery[column]), float(kept[column]), bool(correct[column])) for column in order]
