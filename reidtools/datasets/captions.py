"""Captions as CLIP token ids."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

CONTEXT_LENGTH = 77
START, END = 49406, 49407


@cache
def tokenizer() -> Any:
    import open_clip  # an optional dependency, and slow to import

    return open_clip.SimpleTokenizer()


def tokenize(captions: Sequence[str]) -> tuple[np.ndarray, int]:
    """(ids (N, 77) padded with zeros, how many captions were cut). A cut caption keeps its end token."""
    words = {caption: [id_ for id_ in tokenizer().encode(caption) if id_ < START] for caption in set(captions)}
    ids = np.zeros((len(captions), CONTEXT_LENGTH), np.uint16)
    for row, caption in zip(ids, captions, strict=True):
        kept = words[caption][: CONTEXT_LENGTH - 2]
        row[: len(kept) + 2] = (START, *kept, END)
    return ids, sum(len(words[caption]) > CONTEXT_LENGTH - 2 for caption in captions)


def trim(ids: np.ndarray) -> np.ndarray:
    """int64 ids up to the batch's last end token. Attention is causal, so what follows changes nothing."""
    return ids[:, : ids.argmax(axis=1).max() + 1].astype(np.int64)
