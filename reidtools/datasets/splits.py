"""Holding out whole identities, and keeping training identities out of a test."""

from hashlib import blake2b

import numpy as np

from reidtools.errors import ReIDError
from reidtools.structures import Records, Split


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


def image_marks(records: Records, rows: np.ndarray) -> np.ndarray:
    """An int64 hash of each row's identity, file name and file size. It survives moving the data set."""
    files = ((records.identity_names[records.identity[row]], records.file(row)) for row in rows.tolist())
    return np.array([_hash(name, file.name, file.stat().st_size) for name, file in files], np.int64)


def training_marks(records: Records) -> np.ndarray:
    """The mark of one image of each training identity."""
    rows = records.rows(Split.TRAIN)
    return image_marks(records, rows[np.unique(records.identity[rows], return_index=True)[1]])
