"""Reading configs: the `reidtools::` prefix, runtime defaults and checked overrides."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

from mmengine.config import Config

from reidtools.errors import ReIDError, suggest

PREFIX = "reidtools::"
_PACKAGE = Path(__file__).parent
# A wheel carries the configs inside the package; a checkout keeps them beside it.
CONFIG_ROOT = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def resolve(name: str | Path, folder: Path = Path()) -> Path:
    """The file that a config name stands for: a shipped one after `reidtools::`, else one relative to `folder`."""
    name = str(name)
    path = CONFIG_ROOT / name.removeprefix(PREFIX) if name.startswith(PREFIX) else folder / name
    if not path.is_file():
        shipped = (PREFIX + file.relative_to(CONFIG_ROOT).as_posix() for file in CONFIG_ROOT.glob("[!_]*/*.py"))
        hint = f" {suggest(name, shipped)}" if name.startswith(PREFIX) else ""
        raise ReIDError(f"There is no config file {path}.{hint}")
    return path


def load_config(name: str | Path, options: Mapping[str, Any] | None = None) -> Config:
    """Read a config, lay it over `_base_/default_runtime.py`, and apply dotted `options`."""
    path = resolve(name)
    # custom_imports finds a plugin beside its config or under the current folder.
    sys.path.extend({str(path.parent.resolve()), str(Path.cwd())} - set(sys.path))

    def find_base(base: str, child: str) -> tuple[str, None]:
        return str(resolve(base, Path(child).parent)), None

    # MMEngine resolves `package::` against a fixed list of packages.
    with patch.object(Config, "_get_cfg_path", find_base):
        try:
            own = Config.fromfile(path).to_dict()
        except (SyntaxError, NameError, ImportError, TypeError, KeyError, OSError) as error:
            raise ReIDError(f"Cannot read the config {path}: {error.__cause__ or error}") from error
    settings = _merged(Config.fromfile(CONFIG_ROOT / "_base_/default_runtime.py").to_dict(), own)
    # A component's type comes first, so that its other options may be new.
    for key in sorted(options := options or {}, key=lambda key: not key.endswith(".type")):
        _override(settings, key, options[key])
    settings["work_dir"] = settings["work_dir"] or f"work_dirs/{path.stem}"
    return Config(settings, format_python_code=False)


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = base | over
    for key in base.keys() & over.keys():
        if isinstance(base[key], dict) and isinstance(over[key], dict) and "type" not in over[key]:
            merged[key] = _merged(base[key], over[key])
    return merged


def _override(settings: dict[str, Any], dotted: str, value: Any) -> None:
    """Set one key. It must exist, unless it belongs to a component, whose constructor then checks it."""
    node: Any = settings
    keys = dotted.split(".")
    for depth, key in enumerate(keys):
        rest = keys[depth + 1 :]
        place: str | int = key
        if isinstance(node, list) and key.isdigit() and int(key) < len(node):
            place = int(key)
        elif not isinstance(node, dict):
            raise ReIDError(f"Cannot set {dotted}: {'.'.join(keys[:depth])} is {node!r}, which has no '{key}'.")
        elif key not in node and "type" not in node and not _starts_component(keys[depth:], value):
            raise ReIDError(f"Cannot set {dotted}: the config has no '{key}' there. {suggest(key, node)}")
        if not rest:
            node[place] = value
        elif isinstance(node, dict) and node.get(key) is None:
            node[key] = {} if rest == ["type"] or key not in node else dict.fromkeys(rest[:1])
        node = node[place]


def _starts_component(keys: list[str], value: Any) -> bool:
    return (keys[-1] == "type" and len(keys) <= 2) or (len(keys) == 1 and isinstance(value, dict))


def dataset_settings(cfg: Config, stage: str) -> dict[str, Any]:
    """The data set of the stage `train` or `test`. A test set with no `type` only amends the training set."""
    training, own = without_keys(cfg.train_dataloader.dataset), without_keys(cfg[f"{stage}_dataloader"].dataset or {})
    return own if "type" in own else training | own


def set_data_root(cfg: Config, data_root: str | Path, stages: tuple[str, ...]) -> None:
    """Point the data sets of `stages` at one folder."""
    datasets = {stage: dataset_settings(cfg, stage) for stage in stages}
    if len({each["type"] for each in datasets.values()}) > 1 or any("datasets" in each for each in datasets.values()):
        raise ReIDError(
            "This config reads several data sets, so one --data-root is ambiguous. "
            "Give each its folder, as in --cfg-options test_dataloader.dataset.data_root=FOLDER."
        )
    if not cfg.test_dataloader.dataset:
        datasets = {"train": dataset_settings(cfg, "train")}
    for stage, dataset in datasets.items():
        cfg[f"{stage}_dataloader"].dataset = dataset | {"data_root": str(data_root)}


def without_keys(settings: Any, *dropped: str) -> Any:
    """A copy as plain dicts and lists, less the `dropped` keys at any depth."""
    if isinstance(settings, Mapping):
        return {key: without_keys(value, *dropped) for key, value in settings.items() if key not in dropped}
    if isinstance(settings, list | tuple):
        return [without_keys(item, *dropped) for item in settings]
    return settings


def differences(first: Any, second: Any, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """(dotted key, first value, second value) wherever two plain settings differ."""
    if isinstance(first, list) and isinstance(second, list) and any(isinstance(item, dict) for item in first):
        first, second = dict(enumerate(first)), dict(enumerate(second))
    if isinstance(first, dict) and isinstance(second, dict):
        for name in sorted(first.keys() | second.keys(), key=lambda name: (name != "type", name)):
            yield from differences(first.get(name), second.get(name), f"{prefix}{name}.")
    elif first != second:
        yield prefix.rstrip("."), first, second
