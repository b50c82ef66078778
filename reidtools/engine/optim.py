"""The optimiser: few parameter groups, fused kernels, and mixed precision on any device."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
from mmengine.optim import DefaultOptimWrapperConstructor, OptimWrapper
from mmengine.registry import OPTIMIZERS
from torch import Tensor, nn

from reidtools.engine.precision import Precision
from reidtools.errors import ReIDError, suggest
from reidtools.registry import build, look_up


class PrecisionOptimWrapper(OptimWrapper):
    """Runs the forward pass under autocast, and scales the loss in fp16. `AmpOptimWrapper` refuses a CPU."""

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        precision: Precision,
        accumulative_counts: int = 1,
        clip_grad: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(optimizer, accumulative_counts, dict(clip_grad) if clip_grad else None)
        self.precision = precision
        self.scaler = torch.amp.GradScaler(precision.device.type, enabled=precision.name == "fp16")

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        with super().optim_context(model), self.precision.autocast():
            yield

    def backward(self, loss: Tensor, **kwargs: Any) -> None:
        super().backward(self.scaler.scale(loss), **kwargs)

    def step(self, **kwargs: Any) -> None:
        if self.clip_grad_kwargs:
            self.scaler.unscale_(self.optimizer)
            self._clip_grad()
        self.scaler.step(self.optimizer, **kwargs)
        self.scaler.update()

    def named_state(self, model: nn.Module) -> dict[str, Any]:
        """What training has accumulated, by parameter name. Rates are left out: the config gives them."""
        state = self.optimizer.state
        moments = {name: state[parameter] for name, parameter in model.named_parameters() if parameter in state}
        return {"parameters": moments, "scaler": self.scaler.state_dict()}

    def load_named_state(self, model: nn.Module, saved: Mapping[str, Any]) -> None:
        names = {parameter: name for name, parameter in model.named_parameters()}
        ordered = [names[parameter] for group in self.optimizer.param_groups for parameter in group["params"]]
        state = {index: saved["parameters"][name] for index, name in enumerate(ordered) if name in saved["parameters"]}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        if saved["scaler"]:
            self.scaler.load_state_dict(saved["scaler"])


def build_optim_wrapper(model: nn.Module, cfg: Mapping[str, Any], precision: Precision) -> PrecisionOptimWrapper:
    """`cfg` is a config's `optim_wrapper`: `optimizer`, `paramwise_cfg`, `accumulative_counts` and `clip_grad`."""
    options = dict(cfg)
    settings, paramwise = dict(options.pop("optimizer")), options.pop("paramwise_cfg") or {}
    if "fused" in inspect.signature(look_up(OPTIMIZERS, settings)).parameters:
        settings.setdefault("fused", True)
    optimizer = build(OPTIMIZERS, settings, params=_parameter_groups(model, settings, paramwise))
    return build(OPTIMIZERS, options | {"type": PrecisionOptimWrapper}, optimizer=optimizer, precision=precision)


def _parameter_groups(model: nn.Module, settings: dict[str, Any], paramwise: dict[str, Any]) -> list[dict[str, Any]]:
    """MMEngine's reading of `paramwise_cfg`, with its one group for each parameter merged where they are equal."""
    names = [name for name, _ in model.named_parameters()]
    for key in paramwise.get("custom_keys", ()):
        if not any(key in name for name in names):
            parts = {part for name in names for part in name.split(".")[:3]}
            raise ReIDError(f"paramwise_cfg names '{key}', which is in no parameter's name. {suggest(key, parts)}")
    singles: list[dict[str, Any]] = []
    # MMEngine looks for mmcv's deformable convolutions with pkgutil.find_loader, which Python no longer has.
    with patch("mmengine.optim.optimizer.default_constructor.mmcv_full_available", return_value=False):
        DefaultOptimWrapperConstructor({"optimizer": settings}, paramwise).add_params(singles, model)
    groups: dict[str, dict[str, Any]] = {}
    for single in singles:
        parameters = single.pop("params")
        groups.setdefault(repr(sorted(single.items())), single | {"params": []})["params"] += parameters
    return list(groups.values())
