"""Decoded images kept in memory for the length of a run."""

import mmap
from collections.abc import Callable

import numpy as np


class ImageCache:
    """One slot for each row, filled on first use and shared by forked workers. Untouched slots take no memory.

    Nothing is on disk, so no other run or rank can see a stale or half-written image.
    """

    def __init__(self, rows: int, size: tuple[int, int]) -> None:
        self.filled = np.frombuffer(mmap.mmap(-1, rows), bool)
        self.images = np.frombuffer(mmap.mmap(-1, rows * size[0] * size[1] * 3), np.uint8).reshape(rows, *size, 3)

    def get(self, row: int, load: Callable[[int], np.ndarray]) -> np.ndarray:
        """A copy, which augmentations may change. Two workers that meet on a row write the same bytes."""
        if not self.filled[row]:
            self.images[row] = load(row)
            self.filled[row] = True
        return self.images[row].copy()
