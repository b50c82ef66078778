"""Everything that can be known about a data set without training on it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from mmengine.config import Config

from reidtools.datasets.checks import undecodable
from reidtools.datasets.loaders import BatchLoader, build_train_loader
from reidtools.engine.data import Data
from reidtools.errors import ReIDError
from reidtools.evaluation.summary import Table
from reidtools.models.model import checked_size
from reidtools.structures import Modality, Split


class Audit:
    """The counts, notes and problems of the data set that serves `stages`."""

    def __init__(self, cfg: Config, stages: tuple[str, ...]) -> None:
        self.data = data = Data.of(cfg, stages[0])
        self.loader: BatchLoader | None = None
        self.notes = list(data.notes)
        rows = np.arange(len(data.records))
        found = [*data.problems(rows, thorough=True), *undecodable(data.records, rows)]
        try:
            if "test" in stages:
                found += self._queries_without_match()
        except ReIDError as error:
            found.append(str(error))
        try:
            if "train" in stages:
                size, inputs = checked_size(cfg.model.input_size), tuple(cfg.model.encoders)
                self.loader = build_train_loader(data.records, cfg.train_dataloader, size, inputs)
                self.notes += self.loader.dataset.notes
        except ReIDError as error:
            found.append(str(error))
        self.problems = list(dict.fromkeys(found))  # an empty file fails two checks

    def _queries_without_match(self) -> Iterator[str]:
        records = self.data.records
        for protocol in self.data.test_protocols()[:1]:
            self.notes.append(f"The main protocol is {protocol.name} ({protocol.rule} rule).")
            for row in self.data.unanswerable(protocol).tolist():
                name = records.identity_names[records.identity[row]]
                yield f"The query {records.file(row)} ('{name}') has no match in the gallery, so it will be skipped."

    def tables(self) -> Iterator[Table]:
        counts, records = self.data.counts(), self.data.records
        columns = list(next(iter(counts.values()), ()))
        yield ["Split", *columns], [[split, *map(str, numbers.values())] for split, numbers in counts.items()]
        if records.camera is not None and records.camera_names is not None:
            rows = np.concatenate([records.distinct_images(records.rows(split)) for split in Split])
            columns_of_rows = (column[rows].tolist() for column in (records.camera, records.modality, records.split))
            images = Counter(zip(*columns_of_rows, strict=True))
            splits = [Split[name.upper()] for name in counts]
            yield (
                ["Camera", "Modality", *counts],
                [
                    [records.camera_names[camera], Modality(modality).name]
                    + [str(images[camera, modality, split]) for split in splits]
                    for camera, modality in sorted({key[:2] for key in images})
                ],
            )
