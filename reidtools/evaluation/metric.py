"""The MMEngine metric: collects embeddings from all ranks and scores every protocol of a set."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from mmengine.dist import broadcast_object_list, gather_object, is_main_process
from mmengine.evaluator import BaseMetric
from torch import Tensor

from reidtools.evaluation.api import evaluate, prefixed
from reidtools.registry import METRICS
from reidtools.structures import Protocol, Records, Trial

Scores = dict[str, Any]
_SPREAD_OF = ("Rank-1", "mAP", "mINP")


class Embeddings:
    """Descriptors by (kind, row of the record table). The kinds are `image`, `text` and `tta`."""

    def __init__(self, parts: Sequence[tuple[str, Tensor, Tensor]]) -> None:
        self._tables = {}
        for kind in {part[0] for part in parts}:
            rows = torch.cat([rows for name, rows, _ in parts if name == kind])
            self._tables[kind] = (*rows.sort(), torch.cat([vectors for name, _, vectors in parts if name == kind]))

    def __contains__(self, kind: str) -> bool:
        return kind in self._tables

    def of(self, kind: str, rows: np.ndarray) -> Tensor:
        known_rows, places, vectors = self._tables[kind]
        return vectors[places[torch.searchsorted(known_rows, torch.from_numpy(rows))]]

    def of_trial(self, protocol: Protocol, trial: Trial, images: str = "image") -> tuple[Tensor, Tensor]:
        return self.of("text" if protocol.text_queries else images, trial.query), self.of(images, trial.gallery)


def trial_labels(records: Records, protocol: Protocol, trial: Trial) -> list[Any]:
    """The arguments of `evaluate` from `query_ids` to `protocol`."""
    cameras = [None if protocol.cameras is None else protocol.cameras[rows] for rows in trial]
    return [records.identity[trial.query], records.identity[trial.gallery], *cameras, protocol.rule]


@METRICS.register_module()
class ReIDMetric(BaseMetric):
    """Flat scores: the first protocol's under bare keys, the others' under `<protocol>/`.

    Each is the mean over trials, with `<key>-std` where there are several. Post-processed scores stand beside the
    plain ones, under `rerank/`, `cross-rerank/`, `expansion/` and `tta/`. Only the first protocol is verified.
    """

    default_prefix = ""
    results: list[tuple[str, Tensor, Tensor]]

    def __init__(
        self,
        records: Records,
        protocols: Sequence[Protocol],
        rerank: bool = False,
        cross_rerank: bool = False,
        query_expansion: bool = False,
        verification: bool = True,
        device: torch.device | str = "cpu",
    ) -> None:
        super().__init__()
        self.records, self.protocols, self.device = records, protocols, device
        self.post_processing = dict(rerank=rerank, cross_rerank=cross_rerank, query_expansion=query_expansion)
        self.verification = verification
        self.embeddings = Embeddings([])

    def process(self, data_batch: Mapping[str, Tensor], data_samples: Mapping[str, Tensor]) -> None:
        """`data_samples` maps a kind to the batch's descriptors (B, D)."""
        self.results += [(kind, data_batch["row"].clone(), vectors.cpu()) for kind, vectors in data_samples.items()]

    def evaluate(self, size: int = 0) -> Scores:
        """The same scores on every rank. Rows say where embeddings belong, so no padding or shared disk is needed."""
        gathered, self.results = gather_object(self.results), []
        scores = [self.compute_metrics([part for rank in gathered or () for part in rank]) if is_main_process() else {}]
        broadcast_object_list(scores)
        return scores[0]

    def compute_metrics(self, results: list[Any]) -> Scores:
        self.embeddings = Embeddings(results)
        main, *others = self.protocols
        scores = {"protocol": f"{main.name} ({main.rule} rule)"} | self._score(main, self.verification)
        for protocol in others:
            scores |= prefixed(protocol.name, self._score(protocol, verification=False))
        return scores

    def _score(self, protocol: Protocol, verification: bool) -> Scores:
        per_trial = defaultdict(list)
        for trial in protocol.trials:
            scores = self._score_trial(protocol, trial, "image", verification)
            if "tta" in self.embeddings:
                scores |= prefixed("tta", self._score_trial(protocol, trial, "tta", verification=False))
            for name, value in scores.items():
                per_trial[name].append(value)
        means = {name: float(np.mean(values)) for name, values in per_trial.items()}
        if len(protocol.trials) > 1:
            spread = [name for name in per_trial if name.endswith(_SPREAD_OF)]
            means |= {f"{name}-std": float(np.std(per_trial[name], ddof=1)) for name in spread}
        return means | {"trials": len(protocol.trials)}

    def _score_trial(self, protocol: Protocol, trial: Trial, images: str, verification: bool) -> Scores:
        query, gallery = self.embeddings.of_trial(protocol, trial, images)
        options: dict[str, Any] = self.post_processing | {"verification": verification}
        return evaluate(query.to(self.device), gallery, *trial_labels(self.records, protocol, trial), **options)
