"""`epoch_N.pth`: tensors and plain data only, so that it loads with `weights_only=True`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from torch import Tensor

from reidtools.config import differences
from reidtools.errors import ReIDError
from reidtools.files import atomic_write
from reidtools.models.model import describe
from reidtools.models.model_file import MARKS_KEY, check_format
from reidtools.weights import read_file

Checkpoint = dict[str, Any]


def run_settings(cfg: Config) -> dict[str, Any]:
    """What must not change while a run is resumed. Rates, the number of epochs and the precision may."""
    settings = {
        "model": describe(cfg.model),
        "train_dataloader": {"sampler": describe(cfg.train_dataloader.sampler)},
        "optim_wrapper": {"optimizer": {"type": cfg.optim_wrapper.optimizer.type}},
        "randomness": {"seed": cfg.randomness.seed},
    }
    return json.loads(json.dumps(settings, default=repr))


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    with atomic_write(path) as stream:
        try:
            torch.save(checkpoint, stream)
        except RuntimeError as error:  # how PyTorch reports a failed write, such as on a full disk
            raise (error.__context__ if isinstance(error.__context__, OSError) else error) from None


def read_to_resume(path: Path, cfg: Config, marks: Tensor) -> Checkpoint:
    """The checkpoint, if it is of the run that `cfg` describes, on the training identities with these `marks`."""
    checkpoint = read_file(path)
    if path.suffix == ".safetensors":
        raise ReIDError(f"{path} holds no training state. Resume from an epoch_N.pth, or fine-tune with load_from.")
    check_format(path, checkpoint.get("meta"))
    meta: Mapping[str, Any] = checkpoint["meta"]
    for key, then, now in differences(meta["settings"], run_settings(cfg)):
        raise ReIDError(f"{path} is of another run: its {key} is {then!r}, and the config's is {now!r}.")
    if not torch.equal(checkpoint[MARKS_KEY], marks):
        raise ReIDError(f"{path} was trained on other data. To fine-tune it on this data, set load_from.")
    if meta["epoch"] > cfg.train_cfg.max_epochs:
        raise ReIDError(f"{path} is at epoch {meta['epoch']}, past train_cfg.max_epochs.")
    return checkpoint
