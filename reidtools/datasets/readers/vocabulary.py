"""The words that people use for splits and modalities, in table cells and folder names."""

import re

from reidtools.errors import ReIDError
from reidtools.structures import Modality, Split


def fold(word: str) -> str:
    """Lower case, without spaces or punctuation: 'Near-Infrared ' is 'nearinfrared'."""
    return re.sub(r"[\W_]+", "", word).casefold()


SPLITS = {
    **dict.fromkeys(("train", "training", "boundingboxtrain", "imagetrain"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), Split.VAL),
    **dict.fromkeys(("query", "queries", "probe", "imagequery"), Split.QUERY),
    **dict.fromkeys(("gallery", "boundingboxtest", "imagetest"), Split.GALLERY),
    **dict.fromkeys(("test", "testing"), Split.TEST),
}
MODALITIES = {
    **dict.fromkeys(("rgb", "visible", "vis", "colour", "color"), Modality.RGB),
    **dict.fromkeys(("ir", "infrared", "nir", "nearinfrared", "thermal", "tir", "lwir"), Modality.IR),
}


def modality_named(word: str) -> Modality:
    if (modality := MODALITIES.get(fold(str(word)))) is None:
        raise ReIDError(f"'{word}' is not a modality. Choose rgb or ir.")
    return modality
