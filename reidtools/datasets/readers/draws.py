"""The seeded gallery draws of SYSU-MM01 and LLCM."""

import random
from collections import defaultdict

import numpy as np

from reidtools.structures import Modality, Records, Split

TRIALS = 10


def folders_of(records: Records, rows: np.ndarray) -> dict[tuple[int, int], list[int]]:
    """Rows by (identity as the benchmark numbers it, camera), with keys and files in sorted order."""
    assert records.camera is not None
    folders = defaultdict(list)
    for row in rows[records.path[rows].argsort()].tolist():
        folders[int(records.identity_names[records.identity[row]]), int(records.camera[row])].append(row)
    return dict(sorted(folders.items()))


def seeded_galleries(records: Records, rows: np.ndarray, shots: int = 1) -> list[np.ndarray]:
    """Trial t takes from each folder in turn with `random.Random(t)`: one `choice`, or a `sample` of `shots`."""
    folders, galleries = folders_of(records, rows).values(), []
    for rng in map(random.Random, range(TRIALS)):
        picks = [[rng.choice(files)] if shots == 1 else rng.sample(files, min(shots, len(files))) for files in folders]
        galleries.append(np.array([row for pick in picks for row in pick], np.int64))
    return galleries


def rows_of(records: Records, split: Split, modality: Modality) -> np.ndarray:
    return np.flatnonzero((records.split == split) & (records.modality == modality))


def modality_counts(records: Records) -> dict[str, int]:
    counts = {}
    for split in (Split.TRAIN, Split.TEST):
        name = split.name.lower()
        counts[f"{name} identities"] = len(np.unique(records.identity[records.rows(split)]))
        counts |= {f"{name} {modality.name} images": len(rows_of(records, split, modality)) for modality in Modality}
    return counts
