"""Benchmarks with test sets of several sizes."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from reidtools.datasets.readers.base import Benchmark
from reidtools.errors import ReIDError
from reidtools.structures import Record, Records, Split


class SizedBenchmark(Benchmark):
    """A benchmark with test sets of several sizes, which may share images.

    Args:
        sizes: The test sets to score, by their number of identities; the first is the main one.
    """

    all_sizes: ClassVar[tuple[int, ...]]

    def __init__(self, data_root: str | Path, sizes: tuple[int, ...] | None = None) -> None:
        super().__init__(data_root)
        self.sizes = tuple(sizes or self.all_sizes)
        if not set(self.sizes) <= set(self.all_sizes):
            raise ReIDError(f"{type(self).__name__} has the test sizes {self.all_sizes}, not {self.sizes}.")
        self.test_rows: dict[tuple[int, Split], list[int]] = {}

    def numbered(self, training: list[Record], tests: Iterator[tuple[int, Record]]) -> list[Record]:
        """All records, each image once, noting in `test_rows` which rows each (size, split) holds."""
        row_of: dict[Record, int] = {}
        self.test_rows = defaultdict(list)
        for size, record in tests:
            self.test_rows[size, record.split].append(row_of.setdefault(record, len(training) + len(row_of)))
        return [*training, *row_of]

    def counts(self, records: Records) -> dict[str, int]:
        counts = {**self.official, **super().counts(records)}  # sizes that were not asked for are not judged
        for size in self.sizes:
            counts[f"images in test {size}"] = sum(len(self.test_rows[size, split]) for split in Split)
        return counts
