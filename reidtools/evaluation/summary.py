"""Flat scores as tables for people."""

from collections.abc import Mapping
from typing import Any

COLUMNS = ("Rank-1", "Rank-5", "Rank-10", "Rank-20", "mAP", "mINP")
Table = tuple[list[str], list[list[str]]]


def prefixes(scores: Mapping[str, Any]) -> list[str]:
    """What stands before the keys of each protocol and each kind of post-processing; nothing for the main one."""
    return [key.removesuffix("Rank-1") for key in scores if key.endswith("Rank-1")]


def score_table(scores: Mapping[str, Any]) -> Table:
    """One row for each protocol and each kind of post-processing, with the spread over trials where there is one."""
    rows = []
    for prefix in prefixes(scores):
        cells = [prefix.rstrip("/") or scores["protocol"]]
        for column in COLUMNS:
            spread = scores.get(f"{prefix}{column}-std")
            cells.append(f"{scores[prefix + column]:.2f}" + ("" if spread is None else f" ± {spread:.2f}"))
        rows.append([*cells, f"{scores[prefix + 'queries']:.0f}", f"{scores[prefix + 'skipped']:.0f}"])
    return ["Protocol", *COLUMNS, "Queries", "Skipped"], rows


def verification_table(scores: Mapping[str, Any]) -> Table:
    rates = [key.removeprefix("TPR@FMR=") for key in scores if key.startswith("TPR@FMR=")]
    rows = [[rate, f"{scores[f'TPR@FMR={rate}']:.2f}", f"{scores[f'threshold@FMR={rate}']:.4f}"] for rate in rates]
    return ["False-match rate", "True matches accepted, %", "Cosine threshold"], rows
