"""Embedding images and sentences with a trained model."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from reidtools.apis.backends import Arrays, Backend, OnnxBackend, TorchBackend
from reidtools.console import progress
from reidtools.datasets.captions import CONTEXT_LENGTH, tokenize, trim
from reidtools.datasets.images import as_rgb, load_image, resize
from reidtools.datasets.readers.vocabulary import modality_named
from reidtools.errors import ReIDError

Picture = str | os.PathLike[str] | Image.Image | np.ndarray


class ReIDInferencer:
    """Embeds with a `model.safetensors`, an `epoch_N.pth` or an exported `.onnx`, and needs nothing else.

    Embeddings are float32 unit rows, so their dot product is the cosine that testing ranks by.

    Args:
        device: Such as `cpu` or `cuda:1`. By default a GPU if there is one, and for ONNX the CPU.
        precision: `auto` is bf16 where native. `fp32` repeats `tools/test.py` up to rounding. ONNX keeps its own.
        batch_size: By default 64 on a GPU, and 8 on a CPU, whose cache then holds the activations.
        show_progress: Draw a bar on a terminal.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        device: str | None = None,
        precision: str = "auto",
        batch_size: int | None = None,
        show_progress: bool = False,
    ) -> None:
        self.path = Path(model)
        is_onnx = self.path.suffix.lower() == ".onnx"
        self.backend: Backend = (
            OnnxBackend(self.path, device) if is_onnx else TorchBackend(self.path, device, precision)
        )
        self.batch_size = batch_size or (8 if self.backend.on_cpu else 64)
        self.show_progress = show_progress

    def embed(
        self, images: Picture | Iterable[Picture], modality: str | Sequence[str] = "rgb", channel_order: str = "rgb"
    ) -> np.ndarray:
        """(N, D) for one image or several: paths, PIL images, or arrays (H, W), (H, W, 3) or (H, W, 4).

        Args:
            modality: `rgb` or `ir`, for all images or for each.
            channel_order: That of the arrays: `rgb`, or `bgr` as OpenCV gives.
        """
        pictures = _as_list(images)
        modalities = [
            modality_named(name) for name in ([modality] * len(pictures) if isinstance(modality, str) else modality)
        ]
        if len(modalities) != len(pictures):
            raise ReIDError(f"There are {len(pictures)} images, but {len(modalities)} modalities.")
        return self._run("image", self.image_batches(pictures, modalities, channel_order), len(pictures))

    def embed_boxes(self, frame: Picture, boxes: Any, modality: str = "rgb", channel_order: str = "rgb") -> np.ndarray:
        """(N, D) for the `boxes` (N, 4) of one frame, as left, top, right, bottom in pixels. They are clipped to it."""
        is_path = isinstance(frame, str | os.PathLike)
        pixels = load_image(Path(frame)) if is_path else as_rgb(frame, channel_order)  # type: ignore[arg-type]
        corners = np.array(boxes.tolist() if hasattr(boxes, "tolist") else boxes, float)
        if corners.size and (corners.ndim != 2 or corners.shape[1] != 4 or not np.isfinite(corners).all()):
            raise ReIDError(f"boxes must be (N, 4) finite numbers: left, top, right, bottom. They are {corners.shape}.")
        crops = []
        for number, box in enumerate(corners.reshape(-1, 4)):
            left, top, right, bottom = box.round().clip(0, pixels.shape[1::-1] * 2).astype(int)
            if right <= left or bottom <= top:
                raise ReIDError(
                    f"Box {number}, {box.tolist()}, holds no pixel. Give left, top, right, bottom in pixels."
                )
            crops.append(pixels[top:bottom, left:right])
        return self.embed(crops, modality)

    def embed_text(self, sentences: str | Iterable[str]) -> np.ndarray:
        """(N, D) for one sentence or several."""
        if "text" not in self.backend.encoders:
            raise ReIDError(f"{self.path} has no text encoder, so it cannot embed a sentence.")
        captions = [sentences] if isinstance(sentences, str) else list(sentences)
        for number in (number for number, caption in enumerate(captions) if not caption.strip()):
            raise ReIDError(f"Sentence {number} is empty.")
        ids, cut = tokenize(captions)
        if cut:
            warnings.warn(f"{cut} of {len(ids)} sentences were cut to {CONTEXT_LENGTH} tokens.", stacklevel=2)
        step = max(self.batch_size, 64)
        batches = ({"text": trim(ids[start : start + step])} for start in range(0, len(ids), step))
        return self._run("text", batches, len(ids), step)

    def image_batches(self, pictures: list[Picture], modalities: Sequence[int], order: str = "rgb") -> Iterator[Arrays]:
        """The model's inputs. Threads decode the next batch while the model has this one."""
        size, step = self.backend.input_size, self.batch_size

        def load(picture: Picture) -> np.ndarray:
            if isinstance(picture, str | os.PathLike):
                return load_image(Path(picture), size)
            return resize(as_rgb(picture, order), size)

        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            ahead = pool.map(load, pictures[:step]) if len(pictures) > 1 else map(load, pictures)
            for start in range(0, len(pictures), step):
                pixels, ahead = np.stack(list(ahead)), pool.map(load, pictures[start + step : start + 2 * step])
                yield {"image": pixels, "modality": np.array(modalities[start : start + step], np.int64)}

    def _run(self, encoder: str, batches: Iterator[Arrays], count: int, step: int | None = None) -> np.ndarray:
        if not count:  # as for a frame with no detection; the width is still needed
            return self.embed(np.zeros((1, 1), np.uint8))[:0]
        total = -(-count // (step or self.batch_size))
        parts = [
            self.backend.run(encoder, batch) for batch in progress(batches, "Embedding", self.show_progress, total)
        ]
        return np.concatenate(parts)


def _as_list(images: Any) -> list[Picture]:
    is_one_array = isinstance(images, np.ndarray) and images.ndim in (2, 3)
    return [images] if is_one_array or isinstance(images, str | os.PathLike | Image.Image) else list(images)
