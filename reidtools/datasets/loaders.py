"""Data loaders for training and testing, each giving this rank its share."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from mmengine.dist import get_dist_info
from torch.utils.data import DataLoader

from reidtools.datasets.batches import Batch, BatchDataset, Request
from reidtools.datasets.samplers import Sampler
from reidtools.errors import ReIDError
from reidtools.registry import DATA_SAMPLERS, build
from reidtools.structures import Protocol, Records, Split


class BatchLoader(DataLoader):
    """Loads one batch for each request. `num_workers=None` chooses for the machine."""

    dataset: BatchDataset

    def __init__(self, dataset: BatchDataset, requests: Any, num_workers: int | None) -> None:
        on_gpu = torch.cuda.is_available()
        if num_workers is None:  # on a CPU, workers would only take cores from the model
            num_workers = min(8, (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))) if on_gpu else 0
        super().__init__(
            dataset,
            batch_size=None,
            sampler=requests,
            num_workers=num_workers,
            persistent_workers=num_workers > 0,
            # Forked workers share the record table and the cache. Python's default would send each a copy.
            multiprocessing_context="fork" if num_workers and (dataset.cache or sys.platform == "linux") else None,
            pin_memory=on_gpu,
            generator=torch.Generator(),  # so that starting workers does not move the model's random numbers
        )

    def __iter__(self) -> Iterator[Batch]:  # type: ignore[override]
        for batch in super().__iter__():
            if isinstance(batch, ReIDError):
                raise batch
            yield batch


class TrainingRequests:
    """This rank's columns of the sampler's batches. Rows and augmentations follow from `seed` and `epoch` alone."""

    def __init__(self, sampler: Sampler, inputs: tuple[str, ...]) -> None:
        self.source, self.inputs = sampler, inputs
        self.seed = self.epoch = 0

    def __len__(self) -> int:
        return self.source.batches

    def __iter__(self) -> Iterator[Request]:
        rank, world_size = get_dist_info()
        rng = np.random.default_rng([self.seed, self.epoch])
        rows = self.source.draw(rng)
        seeds = rng.integers(2**32, size=rows.shape)
        own_rows, own_seeds = (np.split(whole, world_size, axis=1)[rank] for whole in (rows, seeds))
        for batch_rows, batch_seeds in zip(own_rows, own_seeds, strict=True):
            yield Request(batch_rows, self.inputs, batch_seeds)


def build_train_loader(
    records: Records, cfg: Mapping[str, Any], input_size: tuple[int, int], inputs: tuple[str, ...]
) -> BatchLoader:
    """`cfg` is a config's `train_dataloader`; `inputs` names the model's encoders."""
    sampler = build(DATA_SAMPLERS, cfg["sampler"], records=records, world_size=get_dist_info()[1])
    caption_rows = records.rows(Split.TRAIN) if "text" in inputs else None
    dataset = BatchDataset(records, input_size, caption_rows, cfg["pipeline"], cfg["cache"])
    dataset.notes += sampler.notes
    return BatchLoader(dataset, TrainingRequests(sampler, inputs), cfg["num_workers"])


def build_test_loader(
    records: Records, protocols: Sequence[Protocol], cfg: Mapping[str, Any], input_size: tuple[int, int]
) -> BatchLoader:
    """Loads every image and caption that `protocols` name, once. Ranks take turns, with no padding."""
    wanted = {"image": np.zeros(len(records), bool), "text": np.zeros(len(records), bool)}
    for protocol in protocols:
        for trial in protocol.trials:
            wanted["text" if protocol.text_queries else "image"][trial.query] = True
            wanted["image"][trial.gallery] = True
    images, captions = np.flatnonzero(wanted["image"]), np.flatnonzero(wanted["text"])
    dataset = BatchDataset(records, input_size, captions if len(captions) else None)
    if len(captions):  # captions of like length share a batch, which trimming then makes short
        captions = captions[dataset.text[captions].argmax(axis=1).argsort(kind="stable")]
    requests = [
        Request(rows[start : start + cfg["batch_size"]], (name,))
        for name, rows in (("image", images), ("text", captions))
        for start in range(0, len(rows), cfg["batch_size"])
    ]
    rank, world_size = get_dist_info()
    return BatchLoader(dataset, requests[rank::world_size], cfg["num_workers"])
