"""What can be wrong with a record table. Each check yields one sentence for each problem."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from stat import S_ISREG

import numpy as np

from reidtools.console import progress
from reidtools.datasets.images import load_image
from reidtools.errors import ReIDError
from reidtools.files import digest
from reidtools.structures import TEST_SPLITS, Records, Split

_STAGE_NAMES = ("train", "val", "test")


def _stages(records: Records) -> np.ndarray:
    """Splits with query, gallery and test as one, since these may share images and identities."""
    return np.minimum(records.split, _STAGE_NAMES.index("test"))


def shared_identities(records: Records) -> Iterator[str]:
    trained = records.identity[records.rows(Split.TRAIN)]
    for name, splits in (("val", (Split.VAL,)), ("test", TEST_SPLITS)):
        for identity in np.intersect1d(trained, records.identity[records.rows(*splits)]):
            yield (
                f"The identity '{records.identity_names[identity]}' is in both train and {name}, which is a leak. "
                "If that is meant, set closed_set=True on the data set."
            )


def conflicts(records: Records, rows: np.ndarray, keys: list[str], across_splits_only: bool = False) -> Iterator[str]:
    """Rows with equal `keys` show one image, which must have one identity and be in one stage."""
    numbers: dict[str, int] = {}
    first = np.fromiter(map(numbers.setdefault, keys, rows.tolist(), strict=True), np.int64, len(rows))
    stage, names = _stages(records), records.identity_names
    clash = (records.identity[first] != records.identity[rows]) | (stage[first] != stage[rows])
    for one, other in zip(first[clash], rows[clash], strict=True):
        image = str(records.file(one))
        if records.path[one] != records.path[other]:
            image += f" (its copy is {records.file(other)})"
        if stage[one] != stage[other]:
            yield f"The image {image} is in both {_STAGE_NAMES[stage[one]]} and {_STAGE_NAMES[stage[other]]}."
        elif not across_splits_only:
            first_name, other_name = names[records.identity[one]], names[records.identity[other]]
            yield f"The image {image} is under two identities, '{first_name}' and '{other_name}'."


def file_problems(records: Records, rows: np.ndarray) -> Iterator[str]:
    """Missing and empty files, and paths that stand in two splits or under two identities."""
    yield from conflicts(records, rows, records.path[rows].tolist())
    images = records.distinct_images(rows)
    sizes = _sizes(records, images)
    for row, size in zip(images[sizes <= 0].tolist(), sizes[sizes <= 0].tolist(), strict=True):
        yield f"The image {records.file(row)} {'does not exist' if size else 'is empty'}."


def copies(records: Records, rows: np.ndarray, across_splits_only: bool) -> Iterator[str]:
    """Byte-for-byte copies in two splits or under two identities. Only files of equal size are read."""
    images, stage = records.distinct_images(rows), _stages(records)
    sizes = _sizes(records, images)
    order = np.argsort(sizes, kind="stable")[(sizes <= 0).sum() :]
    for alike in np.split(images[order], np.flatnonzero(np.diff(sizes[order])) + 1):
        if len(alike) > 1 and (not across_splits_only or np.ptp(stage[alike])):
            yield from conflicts(records, alike, [digest(records.file(row)) for row in alike], across_splits_only)


def _sizes(records: Records, rows: np.ndarray) -> np.ndarray:
    """In bytes, and -1 where there is no file."""
    root = os.fspath(records.root)

    def size(path: str) -> int:
        try:
            status = os.stat(os.path.join(root, path))
        except OSError, ValueError:
            return -1
        return status.st_size if S_ISREG(status.st_mode) else -1

    return np.fromiter(map(size, records.path[rows].tolist()), np.int64, len(rows))


def undecodable(records: Records, rows: np.ndarray) -> Iterator[str]:
    """Decodes every image, in the way that training does."""

    def problem(row: int) -> str | None:
        try:
            load_image(records.file(row), (32, 32))
        except ReIDError as error:
            return str(error)
        return None

    images = records.distinct_images(rows).tolist()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for start in progress(range(0, len(images), 256), "Decoding"):
            yield from filter(None, pool.map(problem, images[start : start + 256]))
