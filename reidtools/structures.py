"""The plain data that readers, samplers and evaluation share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

# Strings in one buffer, not Python objects, so forked loader workers share a table and never copy it.
TEXT = np.dtypes.StringDType()


class Modality(IntEnum):
    RGB = 0
    IR = 1


class Split(IntEnum):
    TRAIN = 0
    VAL = 1
    QUERY = 2
    GALLERY = 3
    TEST = 4


TEST_SPLITS = (Split.QUERY, Split.GALLERY, Split.TEST)


class Record(NamedTuple):
    """One image, or one caption of an image. `path` is absolute or relative to the data root."""

    path: str
    identity: str
    split: Split
    camera: int | str | None = None
    modality: Modality = Modality.RGB
    caption: str | None = None


def number_names(names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """(number of each name, sorted distinct names). Sorting makes it the same in every process."""
    distinct = sorted(set(names))
    numbers = {name: number for number, name in enumerate(distinct)}
    return np.fromiter(map(numbers.__getitem__, names), np.int64, len(names)), np.array(distinct, TEXT)


@dataclass(frozen=True)
class Records:
    """A data set as columns of length N. `identity` and `camera` index their `*_names`."""

    root: Path
    path: np.ndarray
    identity: np.ndarray
    identity_names: np.ndarray
    split: np.ndarray
    modality: np.ndarray
    camera: np.ndarray | None = None
    camera_names: np.ndarray | None = None
    caption: np.ndarray | None = None

    @classmethod
    def from_columns(
        cls,
        root: Path,
        path: Sequence[str],
        identity: Sequence[str],
        split: Sequence[int],
        camera: Sequence[Any] | None = None,
        modality: Sequence[int] | None = None,
        caption: Sequence[str] | None = None,
    ) -> Records:
        """Integer cameras keep their numbers, which a protocol may refer to; named ones are numbered."""
        cameras = camera_names = None
        if camera and isinstance(camera[0], int):
            cameras, camera_names = np.array(camera), np.arange(max(camera) + 1).astype(TEXT)
        elif camera and camera[0] is not None:
            cameras, camera_names = number_names(camera)
        return cls(
            root,
            np.array(path, TEXT),
            *number_names(identity),
            split=np.fromiter(split, np.int8),
            modality=np.fromiter(modality, np.int64) if modality else np.zeros(len(path), np.int64),
            camera=cameras,
            camera_names=camera_names,
            caption=np.array(caption, TEXT) if caption and caption[0] is not None else None,
        )

    @classmethod
    def from_rows(cls, root: Path, rows: Iterable[Record]) -> Records:
        columns = list(zip(*rows, strict=True)) or [(), (), ()]
        return cls.from_columns(root, *columns)

    def __len__(self) -> int:
        return len(self.path)

    def file(self, row: int) -> Path:
        return self.root / self.path[row]

    def rows(self, *splits: Split) -> np.ndarray:
        return np.flatnonzero(np.isin(self.split, splits))

    def distinct_images(self, rows: np.ndarray) -> np.ndarray:
        """The first of `rows` for each file, as an image has one row for each of its captions."""
        first = dict(zip(self.path[rows[::-1]].tolist(), rows[::-1].tolist(), strict=True))
        return np.sort(np.fromiter(first.values(), np.int64))

    def moved(self, rows: np.ndarray, split: Split) -> Records:
        splits = self.split.copy()
        splits[rows] = split
        return replace(self, split=splits)


@dataclass(frozen=True)
class Rule:
    """What a ranking ignores, and what its CMC counts.

    Attributes:
        ignore_same_camera: Drop gallery images with the query's identity and camera.
        blind_cameras: (query camera, gallery camera) pairs that are never compared.
        count_identities: Rank-n counts distinct identities. AP and INP always count images.
    """

    ignore_same_camera: bool = False
    blind_cameras: tuple[tuple[int, int], ...] = ()
    count_identities: bool = False


RULES = {
    "market": Rule(ignore_same_camera=True),
    "sysu": Rule(blind_cameras=((3, 2),), count_identities=True),
    "llcm": Rule(ignore_same_camera=True, count_identities=True),
    "plain": Rule(),
}


class Trial(NamedTuple):
    """Rows of the record table."""

    query: np.ndarray
    gallery: np.ndarray


@dataclass(frozen=True)
class Protocol:
    """A way to score a set: the mean over `trials` under `RULES[rule]`.

    Attributes:
        cameras: The camera of every row of the table, as the rule sees it.
        text_queries: The query rows stand for their captions, not their images.
    """

    name: str
    rule: str
    trials: Sequence[Trial]
    cameras: np.ndarray | None = None
    text_queries: bool = False
