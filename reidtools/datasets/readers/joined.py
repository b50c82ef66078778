"""Several training sets as one."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from reidtools.datasets.checks import shared_identities
from reidtools.datasets.readers.base import Reader
from reidtools.errors import ReIDError
from reidtools.registry import DATASETS, build
from reidtools.structures import Record, Records, Split


@DATASETS.register_module()
class JoinedDataset(Reader):
    """The training rows of `datasets`. Identities and cameras get the set's position as a prefix, to stay apart."""

    def __init__(self, datasets: Sequence[Mapping[str, Any]]) -> None:
        self.readers: list[Reader] = [build(DATASETS, config) for config in datasets]
        self.parts: list[Records] = []

    def read(self) -> Records:
        self.parts = [reader.read() for reader in self.readers]
        for reader, part in zip(self.readers, self.parts, strict=True):
            if not reader.closed_set and (leak := next(shared_identities(part), None)):
                raise ReIDError(f"{part.root}: {leak}")
        return Records.from_rows(Path(), self._rows())

    def _rows(self) -> Iterator[Record]:
        with_captions = all(part.caption is not None for part in self.parts)
        for number, part in enumerate(self.parts):
            root = os.path.abspath(part.root)
            for row in part.rows(Split.TRAIN).tolist():
                yield Record(
                    os.path.join(root, part.path[row]),
                    f"{number}/{part.identity_names[part.identity[row]]}",
                    Split.TRAIN,
                    f"{number}/{'' if part.camera is None else part.camera[row]}",
                    part.modality[row],
                    part.caption[row] if with_captions and part.caption is not None else None,
                )

    def notes(self, records: Records) -> list[str]:
        return [note for reader, part in zip(self.readers, self.parts, strict=True) for note in reader.notes(part)]
