"""Search an index by images or by sentences."""

import csv
import json
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from reidtools.cli.model_options import add_image_arguments, add_model_arguments, model_from
from reidtools.errors import ReIDError

HEADER = ("query", "rank", "path", "score", "identity")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("index")
    add_image_arguments(parser)
    parser.add_argument("--text", action="append", default=[], metavar="SENTENCE", help="may be repeated")
    parser.add_argument("--top-k", type=int, default=10, metavar="K")
    parser.add_argument("--threshold", type=float, help="scores must be above it (default: the calibrated one)")
    parser.add_argument("--format", choices=("table", "json", "csv"), default="table")


def run(args: Namespace) -> None:
    from reidtools.apis.index import GalleryIndex
    from reidtools.apis.sources import distinct_images, find_items

    if not args.images and not args.text:
        raise ReIDError("Give images to search by, or --text.")
    items = distinct_images(find_items(args.images, args.modality, args.split)) if args.images else []
    queries = {kind: [item.path for item in items if item.modality == kind] for kind in ("rgb", "ir")}
    index = GalleryIndex.load(args.index, model_from(args))
    results: list[tuple[str, list[Any]]] = []
    for kind, listed in (queries | {"text": args.text}).items():
        if listed:
            results += zip(listed, index.search(listed, kind, args.top_k, args.threshold), strict=True)
    _print(results, args.format)


def _print(results: list[tuple[str, list[Any]]], form: str) -> None:
    from reidtools.console import format_table

    if form == "json":
        listed = [{"query": query, "matches": [match._asdict() for match in matches]} for query, matches in results]
        print(json.dumps(listed, indent=2))
        return
    rows: list[tuple[Any, ...]] = []
    for query, matches in results:
        rows += [(query, rank, path, round(score, 4), name) for rank, (path, score, name) in enumerate(matches, 1)]
        if not matches:
            rows.append((query, "", "no match", "", ""))
    if form == "csv":
        csv.writer(sys.stdout).writerows([HEADER, *(map(_as_text, row) for row in rows)])
    else:
        print(format_table(HEADER, rows))


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
