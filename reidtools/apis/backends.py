"""What runs a batch of pixels or token ids: PyTorch on a model file, or ONNX Runtime on an exported one."""

import json
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from reidtools.apis.folding import fold_batch_norm, precast
from reidtools.engine.launch import current_device
from reidtools.engine.precision import Precision
from reidtools.errors import ReIDError
from reidtools.files import digest
from reidtools.models.model_file import METADATA_KEY, StoredModel, check_format

Arrays = dict[str, np.ndarray]


class Backend(ABC):
    """Attributes:
    encoders: `image`, and `text` if the model has a text encoder.
    fingerprint: The same for two files only if their embeddings may be compared.
    """

    input_size: tuple[int, int]
    encoders: tuple[str, ...]
    fingerprint: str
    on_cpu = True

    @abstractmethod
    def run(self, encoder: str, batch: Arrays) -> np.ndarray:
        """float32 unit rows for `image` uint8 (B, H, W, 3) with `modality` (B,), or for `text` ids (B, L)."""


class TorchBackend(Backend):
    def __init__(self, path: Path, device: str | None, precision: str) -> None:
        try:
            place = torch.empty(0, device=device or current_device()).device
        except (RuntimeError, AssertionError) as error:
            raise ReIDError(f"Cannot use the device '{device}': {error}") from error
        self.path, self.model = path, StoredModel.read(path).build()
        self.precision = Precision.choose(precision, place)
        self.input_size, self.encoders = self.model.input_size, tuple(self.model.encoders)
        self.on_cpu = self.precision.device.type == "cpu"
        fold_batch_norm(self.model)
        self.model.place(place)
        for encoder in self.model.encoders.values():
            precast(encoder.get_submodule("backbone"), self.precision.dtype, self.precision.device)

    @cached_property
    def fingerprint(self) -> str:  # type: ignore[override]
        return digest(self.path)

    @torch.inference_mode()
    def run(self, encoder: str, batch: Arrays) -> np.ndarray:
        with self.precision.autocast():
            tensors = {name: torch.from_numpy(values) for name, values in batch.items()}
            return self.model.embed(encoder, tensors).cpu().numpy()


class OnnxBackend(Backend):
    def __init__(self, path: Path, device: str | None) -> None:
        import onnx
        from google.protobuf.message import DecodeError

        try:
            self.graph = onnx.load(path, load_external_data=False)
        except (OSError, DecodeError) as error:
            raise ReIDError(f"{path} is missing, truncated or not an ONNX file ({error}).") from error
        meta = json.loads({entry.key: entry.value for entry in self.graph.metadata_props}.get(METADATA_KEY, "null"))
        check_format(path, meta)
        self.input_size, self.fingerprint = tuple(meta["input_size"]), meta["fingerprint"]
        self.inputs: dict[str, list[str]] = meta["encoders"]
        self.encoders, self.on_cpu = tuple(self.inputs), not str(device).startswith("cuda")
        self.sessions: dict[str, Any] = {}

    def _session(self, encoder: str) -> Any:
        import onnxruntime
        from onnx.utils import Extractor

        if encoder not in self.sessions:
            # ONNX Runtime runs a whole graph, so each encoder is cut out of it.
            part = Extractor(self.graph).extract_model(self.inputs[encoder], [f"{encoder}_embedding"])
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = torch.get_num_threads()
            provider = "CPUExecutionProvider" if self.on_cpu else "CUDAExecutionProvider"
            self.sessions[encoder] = onnxruntime.InferenceSession(part.SerializeToString(), options, [provider])
        return self.sessions[encoder]

    def run(self, encoder: str, batch: Arrays) -> np.ndarray:
        return self._session(encoder).run(None, {name: batch[name] for name in self.inputs[encoder]})[0]
