"""Contact sheets: ranked matches, and augmented training batches."""

import textwrap
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from PIL import Image, ImageOps
from torchvision.utils import make_grid

from reidtools.datasets.images import load_image
from reidtools.datasets.loaders import BatchLoader
from reidtools.evaluation.metric import ReIDMetric
from reidtools.files import atomic_write
from reidtools.visualization.ranked_lists import RankedLists

RIGHT, WRONG = "#1a9850", "#d73027"


def save_ranked_matches(path: Path, metric: ReIDMetric, size: tuple[int, int], title: str, queries: int = 4) -> None:
    """Queries spread evenly over the test set, whatever their scores, each with its ten nearest images."""
    lists = RankedLists(metric)
    figure = Figure((9, 0.5 + 0.75 * queries * size[0] / size[1]), layout="constrained")
    figure.suptitle(f"{title}: each query, then its nearest images (green: same identity, red: another)", size=10)
    grid = figure.subplots(queries, 11, squeeze=False, width_ratios=[1.8] + [1] * 10)
    for axes in grid.flat:
        axes.set_axis_off()
    for (first, *others), run in zip(grid, np.array_split(lists.scored, queries), strict=True):
        query = int(run[0])
        if caption := lists.caption(query):
            first.text(0, 0.5, textwrap.fill(caption, 18), va="center", size=8, parse_math=False)
        else:
            first.imshow(load_image(lists.records.file(lists.trial.query[query]), size))
        for axes, hit in zip(others, lists.hits(query, len(others)), strict=False):
            image = Image.fromarray(load_image(lists.records.file(hit.row), size))
            axes.imshow(ImageOps.expand(image, size[1] // 14, RIGHT if hit.correct else WRONG))
    with atomic_write(path) as stream:
        figure.savefig(stream, format="png", dpi=100)


def save_batch_sheet(path: Path, loader: BatchLoader, batches: int = 2) -> None:
    """The first batches of training, as the model gets them."""
    images = torch.cat([batch["image"] for batch in islice(loader, batches)])
    sheet = make_grid(images.permute(0, 3, 1, 2), nrow=16, pad_value=255).permute(1, 2, 0)
    with atomic_write(path) as stream:
        Image.fromarray(sheet.numpy()).save(stream, "JPEG" if path.suffix.lower() in (".jpg", ".jpeg") else "PNG")
