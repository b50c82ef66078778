"""Holding out whole identities, and keeping training identities out of a test."""

import json
from hashlib import blake2b
from pathlib import Path

import numpy as np

from reidtools.errors import ReIDError
from reidtools.files import digest
from reidtools.structures import TEXT, Records, Split


def _hash(*parts: object) -> int:
    text = "\0".join(map(str, parts)).encode(errors="surrogateescape")
    return int.from_bytes(blake2b(text, digest_size=8).digest(), "little", signed=True)


def hold_out(records: Records, share: float, seed: int, split: Split) -> Records:
    """Move `share` of the training identities to `split`: those whose names hash lowest with `seed`.

    The choice depends on no row order, and changes little when identities are added.
    """
    rows = records.rows(Split.TRAIN)
    identities = np.unique(records.identity[rows])
    if not 0 < share < 1 or len(identities) < 4:
        raise ReIDError(
            f"Cannot hold out {share} of the {len(identities)} identities in {records.root}: "
            "the share must lie between 0 and 1, and training and testing need two identities each."
        )
    count = min(max(round(share * len(identities)), 2), len(identities) - 2)
    order = np.argsort([_hash(seed, name) for name in records.identity_names[identities].tolist()])
    return records.moved(rows[np.isin(records.identity[rows], identities[order[:count]])], split)


def hold_out_saved(records: Records, file: Path) -> Records:
    """Move the training identities that `file` lists, as {"test": [names]}, to the test split."""
    try:
        names = np.array(json.loads(file.read_bytes())["test"], TEXT)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise ReIDError(f"{file} is not the split.json of a run: {error}.") from error
    rows = records.rows(Split.TRAIN)
    return records.moved(rows[np.isin(records.identity_names, names)[records.identity[rows]]], Split.TEST)


def image_marks(records: Records, rows: np.ndarray) -> np.ndarray:
    """An int64 hash of each row's identity and file content. It survives moving and renaming files."""
    names = records.identity_names[records.identity[rows]].tolist()
    return np.array([_hash(name, digest(records.file(row))) for name, row in zip(names, rows, strict=True)], np.int64)


def training_marks(records: Records) -> np.ndarray:
    """The mark of one image of each training identity."""
    rows = records.rows(Split.TRAIN)
    return image_marks(records, rows[np.unique(records.identity[rows], return_index=True)[1]])
