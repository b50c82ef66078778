"""Reading configs: the `reidtools::` prefix, runtime defaults and checked overrides."""

import sys
from collections.abc import Iterator, Mapping
from copy import deepcopy
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from unittest.mock import patch

from mmengine.config import Config

from reidtools.errors import ReIDError, suggest

PREFIX = "reidtools::"
_PACKAGE = Path(__file__).parent
# A wheel carries the configs inside the package; a checkout keeps them beside it.
CONFIG_ROOT = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"
_REQUIRED: dict[str, Any] = {
    **dict.fromkeys(("model.encoders", "train_dataloader.dataset", "train_dataloader.sampler"), dict),
    **dict.fromkeys(("train_cfg.max_epochs", "test_dataloader.batch_size", "randomness.seed"), int),
    "optim_wrapper.optimizer": dict,
}
# What other MMEngine projects' configs hold, and what takes its place here.
_NOT_READ = {"val_dataloader": "Validation uses the data set's val rows.", "resume": "Pass --resume."}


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
    defaults = Config.fromfile(CONFIG_ROOT / "_base_/default_runtime.py").to_dict()
    settings = _merged(deepcopy(defaults), own)
    # A component's type comes first, so that its other options may be new.
    for key in sorted(options := options or {}, key=lambda key: not key.endswith(".type")):
        _override(settings, key, options[key])
    if isinstance(settings["param_scheduler"], dict):
        settings["param_scheduler"] = [settings["param_scheduler"]]
    _check(path, settings, defaults)
    settings["work_dir"] = settings["work_dir"] or f"work_dirs/{path.stem}"
    return Config(settings, format_python_code=False)


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = base | over
    for key in base.keys() & over.keys():
        both_dicts = isinstance(base[key], dict) and isinstance(over[key], dict)
        if both_dicts and over[key].get("type") in (None, base[key].get("type")):
            merged[key] = _merged(base[key], over[key])
    return merged


def _check(path: Path, settings: dict[str, Any], defaults: dict[str, Any]) -> None:
    """Refuse what is missing, and settings that nothing would read. Other top-level names are the file's variables."""
    for key in settings.keys() - defaults.keys():
        if key in _NOT_READ or get_close_matches(key, defaults, cutoff=0.85):
            raise ReIDError(f"{path}: reidtools has no setting '{key}'. {_NOT_READ.get(key) or suggest(key, defaults)}")
    for section in ("randomness", "train_dataloader", "test_dataloader", "train_cfg", "optim_wrapper"):
        if not isinstance(settings[section], dict):
            raise ReIDError(f"{path}: {section} must be a dict, not {settings[section]!r}.")
        for key in settings[section].keys() - defaults[section].keys():
            raise ReIDError(f"{path}: {section} has no setting '{key}'. {suggest(key, defaults[section])}")
    for dotted, kind in _REQUIRED.items():
        section, key = dotted.split(".")
        value = settings.get(section, {}).get(key)
        if not isinstance(value, kind) or (kind is int and value < (dotted != "randomness.seed")):
            raise ReIDError(f"{path}: {dotted} must be {'a count' if kind is int else 'a dict'}, not {value!r}.")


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
