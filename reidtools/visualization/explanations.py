"""Pictures of what each method does, chosen by the features that a model offers."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from torch import Tensor

from reidtools.datasets.captions import tokenizer
from reidtools.models import ReIDModel
from reidtools.models.features import Features
from reidtools.models.losses.pef import sobel_edges
from reidtools.visualization.html import chart

REASONS = {"not selected": "#ffffff00", "attention": "#ff7f0e99", "norm": "#1f77b499", "top-up": "#2ca02c99"}


class Section(NamedTuple):
    title: str
    image: str | None = None
    sentences: Sequence[Sequence[tuple[str, str]]] = ()


@torch.no_grad()
def explain(model: ReIDModel, batch: Features) -> Iterator[Section]:
    features = {name: value.cpu() for name, value in model.encode("image", batch).items()}
    if "stem" in features:
        rows = [batch["image"], features["stem"].mean(dim=1), sobel_edges(features["input"])[:, 0]]
        yield Section("Input, the stem's mean output, and the Sobel edges that PEF draws it to", chart(_sheet(rows)))
    if "group_probability" in features:
        yield Section("Group probabilities", chart(_group_probabilities(batch["image"], features["group_probability"])))
    if "selected" in features:
        yield Section("Selected image tokens", chart(_image_tokens(batch["image"], _reasons(features))))
    if "text" in batch and "selected" in (words := model.encode("text", batch)):
        colours, sentences = list(REASONS.values()), []
        for ids, reasons, valid in zip(batch["text"], _reasons(words).cpu(), words["valid"].cpu(), strict=True):
            pairs = zip(ids[valid].tolist(), reasons[valid].tolist(), strict=True)
            sentences.append([(tokenizer().decode([token]), colours[reason]) for token, reason in pairs])
        yield Section("Selected words, in the same colours", sentences=sentences)


def _reasons(features: Features) -> Tensor:
    """For each token (B, L), its place in `REASONS`."""
    selected = features["selected"]
    by_attention, by_norm = features.get("by_attention", selected), features.get("by_norm", selected & False)
    return torch.where(by_attention, 1, torch.where(by_norm, 2, 3 * selected))


def _sheet(rows: Sequence[Tensor]) -> Figure:
    figure = Figure((10, 0.3 + 1.9 * len(rows)), layout="constrained")
    for line, images in zip(figure.subplots(len(rows), len(rows[0]), squeeze=False), rows, strict=True):
        for axes, image in zip(line, images, strict=True):
            axes.imshow(image.numpy(), cmap="gray")
            axes.set_axis_off()
    return figure


def _group_probabilities(images: Tensor, probabilities: Tensor) -> Figure:
    figure = _sheet([images, images])
    for axes, values in zip(figure.axes[len(images) :], probabilities, strict=True):
        axes.clear()
        axes.bar(np.arange(len(values)) + 1, values.numpy())
        axes.set(aspect="auto", ylim=(0, 1), xlabel="group", xticks=np.arange(len(values)) + 1)
    return figure


def _image_tokens(images: Tensor, reasons: Tensor) -> Figure:
    # In grey, so that the only colours are the selection's.
    figure, (height, width) = _sheet([images.float().mean(dim=3)]), images.shape[1:3]
    patches = reasons.shape[1] - 1
    side = next(side for side in range(1, height + 1) if (height // side) * (width // side) <= patches)
    overlays = to_rgba_array(list(REASONS.values()))[reasons[:, 1:].unflatten(1, (height // side, -1))]
    for axes, overlay in zip(figure.axes, overlays, strict=True):
        axes.imshow(overlay, extent=axes.images[0].get_extent(), interpolation="nearest")
    handles = [Patch(color=colour, label=name) for name, colour in list(REASONS.items())[1:]]
    figure.legend(handles=handles, loc="outside right center")
    return figure


def loss_weights(run_folder: Path) -> Iterator[Section]:
    """The adaptive weights over time, if the run's logs lie beside the model."""
    files = sorted(run_folder.glob("*/vis_data/scalars.json"))
    # A killed run may leave half a line; a resumed one logs some steps again.
    lines = [json.loads(line) for file in files for line in file.read_text().splitlines() if line.endswith("}")]
    by_step = dict(sorted({line["step"]: line for line in lines if "loss" in line}.items()))
    if names := sorted({name for line in by_step.values() for name in line if name.startswith("weight_")}):
        figure = Figure((10, 3), layout="constrained")
        axes = figure.subplots(subplot_kw=dict(xlabel="step", ylabel="weight"))
        for name in names:
            axes.plot(list(by_step), [line.get(name) for line in by_step.values()], label=name.removeprefix("weight_"))
        axes.legend()
        yield Section("Loss weights during training", chart(figure))
