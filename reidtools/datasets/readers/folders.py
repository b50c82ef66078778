"""Labels from folder names, or from Market-style file names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reidtools.datasets.readers.base import list_folder
from reidtools.datasets.readers.market import JUNK_IDENTITY, MARKET_NAME
from reidtools.datasets.readers.vocabulary import MODALITIES, SPLITS, fold
from reidtools.errors import ReIDError

MAX_DEPTH = 8


def read_folders(root: Path, labelled: bool = True) -> dict[str, list[Any]]:
    """The columns that `read_table` would give.

    On the way to an image, a folder named as a split or a modality says just that, and the one other folder is the
    identity. Where there is no other, or it holds several identities' Market-style names, the file name gives it.
    With `labelled=False`, as for a gallery, what a path does not say is None, and no error.
    """
    found = list(_walk(root, ()))
    rows = [row for folders, images in found for row in _label(root, folders, images, labelled)]
    names = ("path", "identity", "split", "camera", "modality")
    columns: dict[str, list[Any]] = {name: [row.get(name) for row in rows] for name in names}
    for name in ("split", "camera", "modality"):
        if all(cell is None for cell in columns[name]):
            del columns[name]
        elif labelled and None in columns[name]:
            unlabelled = root / columns["path"][columns[name].index(None)]
            raise ReIDError(f"The path of {unlabelled} gives no {name}, though those of other images do.")
    return columns


def _walk(root: Path, folders: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    if len(folders) > MAX_DEPTH:
        raise ReIDError(f"{root.joinpath(*folders)} is more than {MAX_DEPTH} folders deep. Is a link circular?")
    children, images = list_folder(root.joinpath(*folders))
    if images:
        yield folders, images
    for child in children:
        yield from _walk(root, (*folders, child))


def _label(root: Path, folders: tuple[str, ...], images: list[str], labelled: bool) -> Iterator[dict[str, Any]]:
    labels: dict[str, Any] = {}
    others = []
    for folder in folders:
        if fold(folder) in SPLITS and "split" not in labels:
            labels["split"] = SPLITS[fold(folder)]
        elif fold(folder) in MODALITIES and "modality" not in labels:
            labels["modality"] = MODALITIES[fold(folder)]
        else:
            others.append(folder)
    matches = [MARKET_NAME.match(image) for image in images]
    named = {match[1] for match in matches if match}
    by_folder = len(others) == 1 and not (all(matches) and len(named) > 1)
    for image, match in zip(images, matches, strict=True):
        path = "/".join((*folders, image))
        if by_folder:
            camera = {"camera": str(int(match[2]))} if match and all(matches) else {}
            yield {**labels, **camera, "path": path, "identity": others[0]}
        elif not match and not labelled:
            yield {**labels, "path": path}
        elif not match:
            raise ReIDError(
                f"Cannot tell the identity of {root / path}. Put it in one folder named after its identity, "
                "or name it like 0001_c1_....jpg, or list the images in annotations.csv."
            )
        elif match[1] != JUNK_IDENTITY:
            yield {**labels, "path": path, "identity": match[1], "camera": str(int(match[2]))}
