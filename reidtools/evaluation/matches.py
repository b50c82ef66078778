"""Which gallery items are a query's true matches, which are impostors, and which a rule ignores."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from reidtools.errors import ReIDError
from reidtools.evaluation.similarity import Scorer, blocks
from reidtools.structures import Rule

# Each match slot costs about as much memory as this many scores.
_SLOT_COST = 24


@dataclass(frozen=True)
class Labels:
    """int64 (N,) columns."""

    identity: Tensor
    camera: Tensor


class Matches:
    """The pairs of one trial under a rule. A query's same-identity items fill up to `slots` padded columns."""

    def __init__(self, query: Labels, gallery: Labels, rule: Rule) -> None:
        self.query, self.gallery, self.rule = query, gallery, rule
        ordered, self._order = gallery.identity.sort()
        self._start = torch.searchsorted(ordered, query.identity)
        self._count = torch.searchsorted(ordered, query.identity, right=True) - self._start
        self.slots = int(self._count.max()) if len(self._count) else 0

    def _slots_of(self, rows: slice) -> tuple[Tensor, Tensor, Tensor]:
        """(gallery column, whether the slot is filled, whether the rule keeps it), each (Q, slots)."""
        offsets = torch.arange(self.slots, device=self._order.device)
        columns = self._order[(self._start[rows, None] + offsets).clamp(max=len(self._order) - 1)]
        kept = filled = offsets < self._count[rows, None]
        own, other = self.query.camera[rows, None], self.gallery.camera[columns]
        if self.rule.ignore_same_camera:
            kept = kept & (own != other)
        for query_camera, gallery_camera in self.rule.blind_cameras:
            kept = kept & ~((own == query_camera) & (other == gallery_camera))
        return columns, filled, kept

    def answerable(self) -> Tensor:
        """(Q,) whether each query has a match. If none has, the error names the cause."""
        if not self.slots:
            raise ReIDError(
                f"No query can be scored: none of the {len(self._count)} queries' identities is among the "
                f"{len(self._order)} gallery images."
            )
        parts = [self._slots_of(rows)[2].any(dim=1) for rows in blocks(len(self._count), _SLOT_COST * self.slots)]
        if not (answerable := torch.cat(parts)).any():
            raise ReIDError(
                "No query can be scored: every true match is the query's own image or comes from a camera that the "
                "protocol ignores, as when all crops are from one camera. To count matches from the same camera, "
                "give no cameras (use_cameras=False on the data set) or use protocol='plain'."
            )
        return answerable

    def take_matches(self, rows: slice, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Leave in `scores` (Q, G) only the impostors that the rule keeps, and -inf elsewhere.

        Returns the kept matches' scores and gallery columns, each (Q, slots), padded with -inf and -1.
        """
        columns, filled, kept = self._slots_of(rows)
        same_identity = scores.gather(1, columns)
        scores[filled.nonzero()[:, 0], columns[filled]] = -torch.inf
        for query_camera, gallery_camera in self.rule.blind_cameras:
            blind = (self.query.camera[rows, None] == query_camera) & (self.gallery.camera == gallery_camera)
            scores.masked_fill_(blind, -torch.inf)
        return same_identity.masked_fill(~kept, -torch.inf), columns.masked_fill(~kept, -1)

    def split_scores(self, scorer: Scorer) -> Iterator[tuple[Tensor, Tensor]]:
        """For each block of queries: (matches' scores (Q, slots), best first; impostors' scores (Q, G))."""
        for rows in blocks(len(self._count), len(self._order) + _SLOT_COST * self.slots):
            scores = scorer(rows)
            yield self.take_matches(rows, scores)[0].sort(dim=1, descending=True).values, scores
            del scores  # before the next block is made
