"""Reading weight files without running code, and loading them strictly."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from reidtools.errors import ReIDError


def read_file(path: str | Path) -> dict[str, Any]:
    """The content of a safetensors or PyTorch file, which must be tensors and plain data only."""
    path = Path(path)
    if not path.is_file():
        raise ReIDError(f"There is no weight file {path}.")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ReIDError(f"{path} is not a file of tensors and plain data. Loading it could run code.") from error
    except (SafetensorError, RuntimeError, EOFError, OSError, LookupError, ValueError) as error:
        raise ReIDError(f"{path} is truncated or is not a weight file ({error}).") from error
    if not isinstance(content, dict):
        raise ReIDError(f"{path} holds a {type(content).__name__}, not named weights.")
    return content


def read_state(path: str | Path) -> dict[str, Tensor]:
    """Pretrained weights, whether saved bare, under `state_dict`, or from a wrapped model."""
    content = read_file(path)
    return {name.removeprefix("module."): value for name, value in content.get("state_dict", content).items()}


def load_strictly(module: nn.Module, state: Mapping[str, Tensor], source: str | Path) -> None:
    """Load `state`; a missing, extra or misshapen tensor is an error that names it and `source`."""
    wanted = module.state_dict()
    faults = {
        # Files older than this counter lack it, and nothing here reads it.
        "missing": [name for name in wanted if name not in state and not name.endswith("num_batches_tracked")],
        "unexpected": [name for name in state if name not in wanted],
        "of another shape": [name for name in wanted if name in state and state[name].shape != wanted[name].shape],
    }
    if found := [f"{len(names)} {fault} (such as {names[0]})" for fault, names in faults.items() if names]:
        raise ReIDError(f"The weights in {source} do not fit this model: {'; '.join(found)}.")
    module.load_state_dict({**wanted, **state})
