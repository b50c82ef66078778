"""Re-identification from RGB, infrared and text."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"
# Imported on first use, so that `reidtools --help` does not wait for PyTorch.
_EXPORTS = {
    "ReIDError": "reidtools.errors",
    "evaluate": "reidtools.evaluation",
    "ReIDInferencer": "reidtools.apis.inferencer",
    "GalleryIndex": "reidtools.apis.index",
    "find_items": "reidtools.apis.sources",
    "get_model": "reidtools.apis.zoo",
    "list_models": "reidtools.apis.zoo",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'reidtools' has no attribute '{name}'")
    return getattr(import_module(_EXPORTS[name]), name)
