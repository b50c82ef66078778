"""The registries that configs name their components in, and the one way to build from them."""

import inspect
from collections.abc import Mapping
from typing import Any

from mmengine import registry as mmengine_registry
from mmengine.registry import Registry

from reidtools.errors import ReIDError, suggest


def _child_of(parent: Registry, *locations: str) -> Registry:
    return Registry(parent.name, parent=parent, scope="reidtools", locations=list(locations))


MODELS = _child_of(mmengine_registry.MODELS, "reidtools.models")
DATASETS = _child_of(mmengine_registry.DATASETS, "reidtools.datasets")
DATA_SAMPLERS = _child_of(mmengine_registry.DATA_SAMPLERS, "reidtools.datasets")
TRANSFORMS = _child_of(mmengine_registry.TRANSFORMS, "reidtools.datasets")
METRICS = _child_of(mmengine_registry.METRICS, "reidtools.evaluation.metric")
HOOKS = _child_of(mmengine_registry.HOOKS, "reidtools.engine.hooks")


def look_up(registry: Registry, cfg: Mapping[str, Any]) -> Any:
    """The class that `cfg["type"]` names.

    `Registry.get` would import any dotted path, which would let a model file run code.
    """
    registry.import_from_location()
    known = {**registry.root.module_dict, **registry.module_dict}
    name = cfg.get("type")
    if name is None:
        raise ReIDError(f"The {registry.name} {dict(cfg)} has no 'type'.")
    if inspect.isclass(name):
        return name
    if name not in known:
        raise ReIDError(
            f"No {registry.name} named '{name}' is registered. {suggest(name, known)} "
            "A plugin must be imported first, as a config's custom_imports does."
        )
    return known[name]


def build(registry: Registry, cfg: Mapping[str, Any], **context: Any) -> Any:
    """Build `cfg`, adding those items of `context` that the constructor names and `cfg` leaves out."""
    component = look_up(registry, cfg)
    signature = inspect.signature(component)
    options = {key: value for key, value in cfg.items() if key != "type"}
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
        for key in options.keys() - signature.parameters.keys():
            raise ReIDError(f"{component.__name__} has no option '{key}'. {suggest(key, signature.parameters)}")
    options = {key: value for key, value in context.items() if key in signature.parameters} | options
    try:
        signature.bind(**options)
    except TypeError as error:
        raise ReIDError(f"{component.__name__}: {error}.") from error
    return component(**options)
