"""`model.safetensors`: the encoders' weights, with all that is needed to rebuild them as JSON metadata."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from reidtools.errors import ReIDError
from reidtools.files import atomic_write
from reidtools.models.model import ReIDModel, describe
from reidtools.registry import MODELS, build
from reidtools.weights import load_strictly, read_file

FORMAT_VERSION = 1
METADATA_KEY = "reidtools"
MARKS_KEY = "training_marks"


@dataclass(frozen=True)
class StoredModel:
    """A trained model as a model file or a checkpoint holds it.

    Attributes:
        spec: The arguments of `ReIDModel`, without losses.
        state: The encoders' weights.
        training_marks: (identities,) int64 hashes by which a test set that holds training images is noticed.
    """

    path: Path
    spec: dict[str, Any]
    state: dict[str, Tensor]
    training_marks: Tensor

    @classmethod
    def from_checkpoint(cls, path: Path, checkpoint: Mapping[str, Any]) -> StoredModel:
        check_format(path, checkpoint.get("meta"))
        state = {name: value.cpu() for name, value in checkpoint["state_dict"].items() if name.startswith("encoders.")}
        return cls(path, checkpoint["meta"]["model"], state, checkpoint[MARKS_KEY])

    @classmethod
    def read(cls, path: str | Path) -> StoredModel:
        """Read a model file or an `epoch_N.pth`."""
        path = Path(path)
        content = read_file(path)
        if path.suffix != ".safetensors":
            return cls.from_checkpoint(path, content)
        with safe_open(path, "pt") as file:
            meta = json.loads((file.metadata() or {}).get(METADATA_KEY, "null"))
        check_format(path, meta)
        marks = content.pop(MARKS_KEY, torch.empty(0, dtype=torch.int64))
        return cls(path, meta["model"], content, marks)

    def write(self) -> None:
        tensors = {name: value.contiguous() for name, value in self.state.items()}
        meta = json.dumps({"format_version": FORMAT_VERSION, "model": self.spec})
        with atomic_write(self.path) as stream:
            stream.write(save(tensors | {MARKS_KEY: self.training_marks}, metadata={METADATA_KEY: meta}))

    def build(self) -> ReIDModel:
        """The model in evaluation mode. Nothing is downloaded."""
        model = build(MODELS, describe(self.spec) | {"type": ReIDModel, "losses": None})
        load_strictly(model, self.state, self.path)
        return model.eval()


def check_format(path: Path, meta: Any) -> None:
    if not isinstance(meta, dict) or "format_version" not in meta:
        raise ReIDError(f"{path} was not written by reidtools. Outside weights go in a backbone's `pretrained`.")
    if meta["format_version"] > FORMAT_VERSION:
        raise ReIDError(f"{path} has format {meta['format_version']}; upgrade reidtools to open it.")
