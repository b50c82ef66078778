"""From rows of the record table to batches: dicts of stacked tensors, with images as uint8 (B, H, W, 3)."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from mmcv.transforms import Compose
from torch import Tensor
from torch.utils.data import Dataset

from reidtools.datasets.cache import ImageCache
from reidtools.datasets.captions import CONTEXT_LENGTH, tokenize, trim
from reidtools.datasets.images import load_image
from reidtools.errors import ReIDError
from reidtools.registry import TRANSFORMS, build
from reidtools.structures import Records, Split

Batch = dict[str, Tensor]


class Request(NamedTuple):
    """One batch to load: its rows, which of `image` and `text` to give, and in training a seed for each row."""

    rows: np.ndarray
    inputs: tuple[str, ...]
    seeds: np.ndarray | None = None


class BatchDataset(Dataset):
    """Loads a whole batch for each `Request`.

    A batch holds `row`, `identity` (the class number in training), `modality`, `camera` if there are cameras,
    and `image`, `text` or both.

    Args:
        caption_rows: The rows whose captions will be asked for; they are tokenised once, here.
        pipeline: Configs of the augmentations.
        cache: Keep each image in memory once it is decoded and resized.
    """

    def __init__(
        self,
        records: Records,
        input_size: tuple[int, int],
        caption_rows: np.ndarray | None = None,
        pipeline: Sequence[Mapping[str, Any] | None] = (),
        cache: bool = False,
    ) -> None:
        self.records, self.input_size = records, input_size
        self.pipeline = Compose([build(TRANSFORMS, step) for step in pipeline if step])
        self.cache = ImageCache(len(records), input_size) if cache else None
        self.training_identities = np.unique(records.identity[records.rows(Split.TRAIN)])
        self.metainfo: dict[str, Any] = {}  # MMEngine's loops ask for it
        self.notes: list[str] = []
        if caption_rows is not None:
            if records.caption is None:
                raise ReIDError(f"The model has a text encoder, but {records.root} has no captions.")
            self.text = np.zeros((len(records), CONTEXT_LENGTH), np.uint16)
            self.text[caption_rows], cut = tokenize(records.caption[caption_rows].tolist())
            self.notes.append(f"{cut} of {len(caption_rows)} captions were cut to {CONTEXT_LENGTH} tokens.")

    def __getitem__(self, request: Request) -> Batch | ReIDError:
        try:
            return self._load(request)
        except ReIDError as error:
            return error  # raised in a worker, it would reach the user wrapped in a traceback

    def _load(self, request: Request) -> Batch:
        records, rows = self.records, request.rows
        samples = [self._sample(row, request.inputs) for row in rows.tolist()]
        columns = {"row": rows, "identity": records.identity[rows], "modality": records.modality[rows]}
        if request.seeds is not None:
            columns["identity"] = np.searchsorted(self.training_identities, columns["identity"])
            samples = list(self._augmented(samples, request.seeds))
        if records.camera is not None:
            columns["camera"] = records.camera[rows]
        if "image" in request.inputs:
            columns["image"] = np.stack([sample["img"] for sample in samples])
        if "text" in request.inputs:
            columns["text"] = trim(np.stack([sample["text"] for sample in samples]))
        return {name: torch.from_numpy(column) for name, column in columns.items()}

    def _sample(self, row: int, inputs: tuple[str, ...]) -> dict[str, Any]:
        sample = {"modality": self.records.modality[row]}
        if "image" in inputs:
            sample["img"] = self.cache.get(row, self._image) if self.cache else self._image(row)
        if "text" in inputs:
            sample["text"] = self.text[row].copy()
        return sample

    def _image(self, row: int) -> np.ndarray:
        return load_image(self.records.file(row), self.input_size)

    def _augmented(self, samples: list[dict[str, Any]], seeds: np.ndarray) -> Iterator[Any]:
        """A sample's augmentation depends on its seed alone, not on the worker or rank that loads it."""
        with _own_random_state():
            for sample, seed in zip(samples, seeds.tolist(), strict=True):
                np.random.seed(seed)
                yield self.pipeline(sample)


@contextmanager
def _own_random_state() -> Iterator[None]:
    state = np.random.get_state()
    try:
        yield
    finally:
        np.random.set_state(state)
