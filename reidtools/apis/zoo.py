"""The shipped models by name, from the metafiles that `model-index.yml` imports."""

from fnmatch import fnmatch
from pathlib import Path

from mmengine.fileio import load

from reidtools.config import CONFIG_ROOT, load_config
from reidtools.engine.testing import load_matching
from reidtools.errors import ReIDError, suggest
from reidtools.models import ReIDModel
from reidtools.registry import MODELS, build


def _configs() -> dict[str, str]:
    entries = (entry for file in CONFIG_ROOT.glob("*/metafile.yml") for entry in load(file)["Models"])
    return {entry["Name"]: entry["Config"].replace("configs/", "reidtools::", 1) for entry in entries}


def list_models(pattern: str = "*") -> list[str]:
    """The names that match a shell pattern, such as `rgbir*`."""
    return sorted(name for name in _configs() if fnmatch(name, pattern))


def get_model(name: str, pretrained: str | Path | None = None, device: str = "cpu") -> ReIDModel:
    """The model without its losses, in evaluation mode.

    Args:
        pretrained: A model file or checkpoint that you trained. No re-identification weights are published, so
            without one only the backbones have weights: ImageNet's or CLIP's.
    """
    if name not in (configs := _configs()):
        raise ReIDError(f"There is no model '{name}'. {suggest(name, configs)}")
    cfg = load_config(configs[name])
    model = load_matching(cfg, pretrained).build() if pretrained else build(MODELS, {**cfg.model, "losses": None})
    return model.place(device).eval()
