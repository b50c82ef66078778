"""The HTML report of a test."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from reidtools.datasets.batches import Request
from reidtools.engine.testing import TestJob
from reidtools.errors import ReIDError
from reidtools.evaluation.metric import Scores
from reidtools.evaluation.summary import score_table, verification_table
from reidtools.evaluation.verification import bin_edges, pair_histograms
from reidtools.files import write_text
from reidtools.visualization.explanations import Section, explain, loss_weights
from reidtools.visualization.html import chart, render, thumbnail
from reidtools.visualization.pictures import RIGHT, WRONG
from reidtools.visualization.ranked_lists import RankedLists

LISTED_QUERIES, LISTED_HITS, EXPLAINED = 50, 10, 6


def write_report(path: Path, job: TestJob, scores: Scores) -> None:
    """`job` has run, and gave `scores`."""
    lists = RankedLists(job.scoring.metric)
    worst_first = lists.scored[lists.results.ap.numpy()[lists.scored].argsort(kind="stable")]
    sides = [lists.trial.query] if lists.protocol.text_queries else lists.trial
    rows = np.concatenate([side[np.linspace(0, len(side) - 1, EXPLAINED // len(sides)).astype(int)] for side in sides])
    batch = job.scoring.loader.dataset[Request(rows, tuple(job.model.encoders))]
    if isinstance(batch, ReIDError):
        raise batch
    page = render(
        "report.html",
        subject=f"{job.stored.path.name} on {lists.records.root.resolve().name}, in {job.scoring.precision}.",
        tables=[score_table(scores), verification_table(scores)],
        sections=[_curves(lists), *explain(job.model, batch), *loss_weights(job.stored.path.parent)],
        lists=[_cards(lists, query) for query in worst_first[:LISTED_QUERIES].tolist()],
    )
    write_text(path, page)


def _curves(lists: RankedLists) -> Section:
    figure = Figure((10, 3.4), layout="constrained")
    cmc, spread = figure.subplots(1, 2)
    ranks, first = np.arange(1, 21), lists.results.first_rank.numpy()[lists.scored]
    cmc.plot(ranks, [100 * np.mean(first <= rank) for rank in ranks], marker=".")
    cmc.set(xlabel="rank", ylabel="queries matched, %", xticks=[1, 5, 10, 15, 20], ylim=(0, 102))
    histograms = pair_histograms(lists.scorer, lists.matches).numpy()
    filled = histograms.any(axis=0)
    for counts, label, colour in zip(histograms, ("same identity", "different"), (RIGHT, WRONG), strict=True):
        shares = 100 * counts[filled] / max(counts.sum(), 1)
        spread.hist(bin_edges()[filled], 50, weights=shares, label=label, color=colour, alpha=0.6)
    spread.set(xlabel="cosine", ylabel="pairs, %")
    spread.legend()
    return Section("CMC curve and scores of pairs, in the first trial", chart(figure))


def _cards(lists: RankedLists, query: int) -> list[dict[str, Any]]:
    records = lists.records

    def card(row: int, note: str, kind: str, caption: str | None = None) -> dict[str, Any]:
        image, name = None if caption else thumbnail(records.file(row)), records.identity_names[records.identity[row]]
        return dict(image=image, title=records.path[row], lines=[caption, name, note], kind=kind)

    note = f"AP {100 * lists.results.ap[query]:.1f}, first match at {lists.results.first_rank[query]}"
    hits = [
        card(hit.row, f"{hit.score:.3f}", "right" if hit.correct else "wrong") for hit in lists.hits(query, LISTED_HITS)
    ]
    return [card(lists.trial.query[query], note, "query", lists.caption(query)), *hits]
