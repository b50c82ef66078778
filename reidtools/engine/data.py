"""A config's data sets, read and checked before any work starts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from mmengine.config import Config

from reidtools.config import dataset_settings
from reidtools.datasets.checks import copies, file_problems, shared_identities
from reidtools.datasets.protocols import among_themselves
from reidtools.datasets.readers.base import Benchmark, Reader
from reidtools.datasets.splits import hold_out, image_marks
from reidtools.errors import ReIDError
from reidtools.evaluation.api import pair_up
from reidtools.evaluation.metric import trial_labels
from reidtools.registry import DATASETS, build
from reidtools.structures import Modality, Protocol, Records, Split

PROBLEMS_SHOWN = 10


class Data:
    """One data set as a job sees it.

    Args:
        tuning_share: Score this share of the training identities in place of the test rows, which stay unseen.
    """

    def __init__(self, settings: Mapping[str, Any], with_text: bool, tuning_share: float | None = None) -> None:
        self.reader: Reader = build(DATASETS, settings)
        self.records: Records = self.reader.read()
        self.notes = self.reader.notes(self.records)
        self.with_text, self.tuning = with_text, bool(tuning_share)
        if tuning_share:
            self.records = hold_out(self.records, tuning_share, 0, Split.VAL)

    @classmethod
    def of(cls, cfg: Config, stage: str) -> Data:
        """The data set of the stage `train` or `test`. Tuning scores the training set."""
        settings = dataset_settings(cfg, "train" if cfg.tuning_share else stage)
        return cls(settings, "text" in cfg.model.encoders, cfg.tuning_share)

    def val_protocols(self) -> list[Protocol]:
        return among_themselves(self.records, self.records.rows(Split.VAL), self.with_text)

    def test_protocols(self) -> list[Protocol]:
        if self.tuning:
            return [replace(protocol, name=f"tuning-{protocol.name}") for protocol in self.val_protocols()]
        return self.reader.protocols(self.records, self.with_text)

    def problems(self, rows: np.ndarray, thorough: bool = False) -> Iterator[str]:
        """What is wrong with `rows`, short of decoding them. `thorough` also finds copies within one split."""
        if not self.reader.closed_set:
            yield from shared_identities(self.records)
        yield from file_problems(self.records, rows)
        if thorough or not isinstance(self.reader, Benchmark):  # a benchmark is used as published, copies and all
            yield from copies(self.records, rows, across_splits_only=not thorough)

    def unanswerable(self, protocol: Protocol) -> np.ndarray:
        """The query rows of the first trial that have no match. If that is all of them, the error says why."""
        trial = protocol.trials[0]
        return trial.query[~pair_up(*trial_labels(self.records, protocol, trial)).answerable().numpy()]

    def refuse_trained_on(self, rows: np.ndarray, marks: np.ndarray) -> None:
        """Stop if `rows` hold an image that a model with these training marks has trained on."""
        rows = self.records.distinct_images(rows)
        if len(seen := rows[np.isin(image_marks(self.records, rows), marks)]):
            raise ReIDError(
                f"The model is trained on {self.records.file(seen[0])}, and in all on {len(seen)} identities of this "
                "test set, so its scores would be a leak. Test on the split, or the trial, that it was trained for."
            )

    def counts(self) -> dict[str, dict[str, int]]:
        """For each split that has rows, its numbers of identities, cameras, images and captions."""
        records, counts = self.records, {}
        for split in filter(lambda split: split in records.split, Split):
            rows = records.rows(split)
            per_modality = Counter(records.modality[records.distinct_images(rows)].tolist())
            counts[split.name.lower()] = {
                "identities": len(np.unique(records.identity[rows])),
                "cameras": 0 if records.camera is None else len(np.unique(records.camera[rows])),
                **{f"{modality.name} images": per_modality[modality] for modality in Modality},
                "captions": 0 if records.caption is None else len(rows),
            }
        return counts


def refuse(problems: Iterable[str]) -> None:
    """Raise the first few of `problems` as one error, if there are any."""
    if found := list(islice(problems, PROBLEMS_SHOWN + 1)):
        if len(found) > PROBLEMS_SHOWN:
            found[-1] = "There are more: `reidtools check-data` lists them all."
        raise ReIDError("\n".join(found))
