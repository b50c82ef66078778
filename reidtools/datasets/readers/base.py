"""What all readers share. A reader only fills the record table and names its protocols."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from reidtools.datasets.images import SUFFIXES
from reidtools.datasets.protocols import table_protocols
from reidtools.errors import ReIDError
from reidtools.structures import Protocol, Record, Records, Split

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


class Reader(ABC):
    """Fills the record table.

    Attributes:
        closed_set: Identities may be in both training and testing.
        held_out: `read` chose the test identities itself, so a run saves them.
    """

    closed_set = held_out = False

    @abstractmethod
    def read(self) -> Records: ...

    def protocols(self, records: Records, with_text: bool) -> list[Protocol]:
        """The ways to score the test rows, the main one first. `with_text` says that the model reads captions."""
        return table_protocols(records, with_text)

    def notes(self, records: Records) -> list[str]:
        """What the log should say about this set."""
        return []


class Benchmark(Reader):
    """A public benchmark in its owners' layout.

    Attributes:
        layout, homepage: Shown when something is missing.
        official: The published counts, by the names that `counts` gives.
    """

    layout: ClassVar[str]
    homepage: ClassVar[str]
    official: ClassVar[Mapping[str, int]]

    def __init__(self, data_root: str | Path) -> None:
        self.root = Path(data_root).expanduser()

    @abstractmethod
    def rows(self) -> Iterable[Record]: ...

    def read(self) -> Records:
        return Records.from_rows(self.root, self.rows())

    def counts(self, records: Records) -> dict[str, int]:
        return {f"{split.name.lower()} images": len(records.distinct_images(records.rows(split))) for split in Split}

    def notes(self, records: Records) -> list[str]:
        counts = self.counts(records)
        return [
            f"{type(self).__name__} has {counts[name]:,} {name} here, but officially {count:,}. "
            "Scores may not be comparable with published ones."
            for name, count in self.official.items()
            if counts[name] != count
        ]

    def find(self, *alternatives: str) -> str:
        """The first of these paths that exists under the root."""
        for name in alternatives:
            if (self.root / name).exists():
                return name
        raise ReIDError(
            f"{self.root / alternatives[0]} does not exist. {type(self).__name__} is expected in {self.root} as\n"
            f"    {self.layout}\n"
            f"Its owners offer it at {self.homepage}; reidtools downloads no data. Name its folder with --data-root."
        )

    def images(self, folder: str) -> list[str]:
        """The sorted images in a folder, as paths from the root; none if the folder is absent."""
        found = list_folder(self.root / folder)[1] if (self.root / folder).is_dir() else []
        return [f"{folder}/{name}" for name in found]

    def lines(self, name: str, pattern: str, header: bool = False) -> Iterator[tuple[str, ...]]:
        """The groups of `pattern` in each line of a list file that is not blank."""
        file, compiled = self.root / self.find(name), re.compile(pattern)
        for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), 1):
            if line.strip() and not (header and number == 1):
                if not (match := compiled.fullmatch(line.strip())):
                    raise ReIDError(f"{file}, line {number}: cannot read '{line}'. The layout is {self.layout}")
                yield match.groups()

    def identity_list(self, name: str) -> list[int]:
        """The numbers in a comma-separated file."""
        return [int(number) for (line,) in self.lines(name, r"([\d,\s]+)") for number in re.findall(r"\d+", line)]


def list_folder(folder: Path) -> tuple[list[str], list[str]]:
    """(folders, images) by sorted name, passing over hidden entries and what operating systems leave behind."""
    with os.scandir(folder) as scan:
        entries = sorted((entry.name, entry.is_dir()) for entry in scan if not entry.name.startswith("."))
    return (
        [name for name, is_folder in entries if is_folder and name not in _SYSTEM_FOLDERS],
        [name for name, is_folder in entries if not is_folder and os.path.splitext(name)[1].lower() in SUFFIXES],
    )
