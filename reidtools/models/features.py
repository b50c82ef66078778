"""Named features: how a stage or a loss gets the tensors that its `forward` asks for."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from reidtools.errors import ReIDError, suggest

Features = dict[str, Tensor]


def qualified[Value](per_encoder: Mapping[str, Mapping[str, Value]]) -> dict[str, Value]:
    """Each feature as `encoder.name`, and also by its bare name where one encoder alone has it."""
    table = {}
    for encoder, features in per_encoder.items():
        for name, value in features.items():
            table[f"{encoder}.{name}"] = value
            if sum(name in other for other in per_encoder.values()) == 1:
                table[name] = value
    return table


class Wiring:
    """Which feature goes to each parameter of a component's `forward`.

    A parameter reads the feature of its own name unless `inputs` gives another. One with a default is optional.
    """

    def __init__(self, component: type[nn.Module], inputs: Mapping[str, str] | None = None) -> None:
        self.owner = component.__name__
        _, *parameters = inspect.signature(component.forward).parameters.values()
        self.sources = {parameter.name: parameter.name for parameter in parameters}
        for name in (inputs := inputs or {}).keys() - self.sources.keys():
            raise ReIDError(f"{self.owner} has no input '{name}'. {suggest(name, self.sources)}")
        self.sources.update(inputs)
        self.optional = {each.name for each in parameters if each.default is not each.empty} - inputs.keys()

    def in_channels(self, channels: Mapping[str, int]) -> dict[str, int]:
        """The width of the first input, as a constructor argument, where it is known."""
        first = next(iter(self.sources.values()))
        return {"in_channels": channels[first]} if first in channels else {}

    def call(
        self,
        module: nn.Module,
        features: Mapping[str, Tensor],
        prepare: Callable[[Tensor], Tensor] = lambda tensor: tensor,
    ) -> Any:
        """Run `module` on its features: in fp32, unless it sets `mixed_precision = True`."""
        arguments = {}
        for parameter, name in self.sources.items():
            if name in features:
                arguments[parameter] = features[name]
            elif parameter not in self.optional:
                raise ReIDError(
                    f"{self.owner} reads the feature '{name}', which is not on offer. "
                    f"Name one of these with inputs=dict({parameter}=...): {', '.join(sorted(features))}."
                )
        if getattr(module, "mixed_precision", False):
            return module(**{name: prepare(value) for name, value in arguments.items()})
        devices = {value.device.type for value in features.values()}  # labels may still be on the host
        with torch.autocast(min(devices - {"cpu"}, default="cpu"), enabled=False):
            return module(**{name: prepare(_in_fp32(value)) for name, value in arguments.items()})


def _in_fp32(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.is_floating_point() else tensor
