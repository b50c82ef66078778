"""Weighs and sums a dict of losses."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from reidtools.errors import ReIDError, suggest
from reidtools.models.features import Features, Wiring
from reidtools.models.gather import gather_batch
from reidtools.registry import MODELS, build, look_up


class LossContainer(nn.Module):
    """loss = sum over terms of loss_weight x balancer weight x term.

    A loss is a module that returns an unweighted scalar. It sees the batch of all ranks, unless it sets
    `per_sample = True` to say that it is a mean over samples.

    Args:
        losses: Name to config, or to None to leave a term out. A config may hold `loss_weight` and `inputs`.
        balancer: Config of a module that adapts the weights of the terms that it lists in `losses`.
        channels: The width of each named feature.
        context: What constructors may ask for, such as `num_classes`.
    """

    def __init__(
        self,
        losses: Mapping[str, Mapping[str, Any] | None],
        balancer: Mapping[str, Any] | None,
        channels: Mapping[str, int],
        **context: Any,
    ) -> None:
        super().__init__()
        self.terms = nn.ModuleDict()
        self.weights: dict[str, float] = {}
        self.wirings: dict[str, Wiring] = {}
        for name in sorted(name for name, config in losses.items() if config):
            options = dict(losses[name] or {})
            self.weights[name] = options.pop("loss_weight", 1.0)
            wiring = self.wirings[name] = Wiring(look_up(MODELS, options), options.pop("inputs", None))
            self.terms[name] = build(MODELS, options, **wiring.in_channels(channels), **context)
        if not self.terms:
            raise ReIDError("model.losses is empty, so there is nothing to train.")
        self.balancer = build(MODELS, balancer, **context) if balancer else None
        for name in set(self.balancer.losses if self.balancer else ()) - self.weights.keys():
            raise ReIDError(
                f"The balancer weighs '{name}', which is not in model.losses. {suggest(name, self.weights)} "
                "Set model.balancer=None for fixed weights."
            )

    def forward(self, features: Features, device: torch.device) -> dict[str, Tensor]:
        """The total as `loss`, each raw term as `loss_<name>`, and each adaptive weight as `weight_<name>`."""

        def prepare(tensor: Tensor, gather: bool) -> Tensor:
            tensor = tensor.to(device, non_blocking=True)
            return gather_batch(tensor) if gather else tensor

        terms = {
            name: self.wirings[name].call(
                loss, features, partial(prepare, gather=not getattr(loss, "per_sample", False))
            )
            for name, loss in self.terms.items()
        }
        adaptive = self.balancer(terms) if self.balancer else {}
        weighted = [self.weights[name] * adaptive.get(name, 1) * term for name, term in terms.items()]
        return {
            "loss": torch.stack(weighted).sum(),
            **{f"loss_{name}": term.detach() for name, term in terms.items()},
            **{f"weight_{name}": weight for name, weight in adaptive.items()},
        }
