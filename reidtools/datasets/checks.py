"""What can be wrong with a record table. Each check yields one sentence for each problem."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from hashlib import file_digest

import numpy as np

from reidtools.datasets.images import load_image
from reidtools.errors import ReIDError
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


def conflicts(records: Records, rows: np.ndarray, keys: list[str] | list[bytes]) -> Iterator[str]:
    """Rows with equal `keys` show one image, which must have one identity and be in one stage."""
    numbers: dict[str | bytes, int] = {}
    first = np.fromiter(map(numbers.setdefault, keys, rows.tolist()), np.int64, len(rows))
    stage, names = _stages(records), records.identity_names
    clash = (records.identity[first] != records.identity[rows]) | (stage[first] != stage[rows])
    for one, other in zip(first[clash], rows[clash], strict=True):
        image = str(records.file(one))
        if records.path[one] != records.path[other]:
            image += f" (its copy is {records.file(other)})"
        if stage[one] != stage[other]:
            yield f"The image {image} is in both {_STAGE_NAMES[stage[one]]} and {_STAGE_NAMES[stage[other]]}."
        else:
            first_name, other_name = names[records.identity[one]], names[records.identity[other]]
            yield f"The image {image} is under two identities, '{first_name}' and '{other_name}'."


def file_problems(records: Records, rows: np.ndarray, every_copy: bool = False) -> Iterator[str]:
    """Missing and empty files, and images that stand in two places, by path or as byte-for-byte copies.

    Only files of equal size are read, and only those that could be a leak unless `every_copy` is set.
    """
    yield from conflicts(records, rows, records.path[rows].tolist())
    by_size, stage, root = defaultdict(list), _stages(records), os.fspath(records.root)
    images = records.distinct_images(rows)
    for row, path in zip(images.tolist(), records.path[images].tolist(), strict=True):
        try:
            by_size[os.stat(os.path.join(root, path)).st_size].append(row)
        except (OSError, ValueError):
            yield f"The image {records.file(row)} does not exist."
    for row in by_size.pop(0, []):
        yield f"The image {records.file(row)} is empty."
    for alike in map(np.array, by_size.values()):
        if len(alike) > 1 and (every_copy or (stage[alike] != stage[alike[0]]).any()):
            alike = alike[[records.file(row).is_file() for row in alike]]
            for problem in conflicts(records, alike, [_digest(records, row) for row in alike]):
                if every_copy or " is in both " in problem:
                    yield problem


def _digest(records: Records, row: int) -> bytes:
    with records.file(row).open("rb") as file:
        return file_digest(file, "sha1").digest()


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
        for start in range(0, len(images), 1024):
            yield from filter(None, pool.map(problem, images[start : start + 1024]))
