"""The images that a command is pointed at: files, folders and tables, with whatever labels they carry."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from reidtools.datasets.readers.custom import table_in
from reidtools.datasets.readers.folders import read_folders
from reidtools.datasets.readers.table import read_table
from reidtools.datasets.readers.vocabulary import SPLITS, modality_named
from reidtools.errors import ReIDError
from reidtools.structures import Modality


class Item(NamedTuple):
    """An image by its absolute path. `identity` and `caption` are empty where unknown."""

    path: str
    identity: str = ""
    modality: str = "rgb"
    caption: str = ""


def find_items(sources: Sequence[str | Path], modality: str = "rgb", split: str | None = None) -> list[Item]:
    """One item for each image and caption.

    Args:
        modality: For images whose table or folder does not give one.
        split: Take only the rows of this split.
    """
    items = [item for source in sources for item in _items(Path(source), modality_named(modality), split)]
    if not items:
        raise ReIDError(f"There are no {f'{split} ' if split else ''}images in {', '.join(map(str, sources))}.")
    return items


def distinct_images(items: Sequence[Item]) -> list[Item]:
    """Each image once, without captions."""
    by_path: dict[str, Item] = {}
    for item in (item._replace(caption="") for item in items):
        if by_path.setdefault(item.path, item) != item:
            raise ReIDError(f"The image {item.path} is listed twice, with different labels.")
    return list(by_path.values())


def _items(source: Path, modality: Modality, split: str | None) -> Iterator[Item]:
    if not source.exists():
        raise ReIDError(f"There is no file or folder {source}.")
    root = source if source.is_dir() else source.parent
    table = table_in(root) if source.is_dir() else source if source.suffix.lower() in (".csv", ".tsv", ".txt") else None
    columns: dict[str, list[Any]] = {"path": [source.name]}
    if table or source.is_dir():
        columns = read_table(table, labelled=False) if table else read_folders(root, labelled=False)
    for cells in zip(*columns.values(), strict=True):
        row = dict(zip(columns, cells, strict=True))
        if split is None or row.get("split") == SPLITS[split]:
            name = Modality(modality if row.get("modality") is None else row["modality"]).name.lower()
            yield Item(os.path.abspath(root / row["path"]), row.get("identity") or "", name, row.get("caption", ""))
