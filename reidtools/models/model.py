"""The one model class."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.optim import OptimWrapper
from torch import Tensor, nn

from reidtools.config import without_keys
from reidtools.errors import ReIDError, suggest
from reidtools.models.encoder import Encoder
from reidtools.models.features import Features, qualified
from reidtools.models.loss_container import LossContainer
from reidtools.registry import MODELS, build

INPUTS = ("image", "text")
LABELS = ("identity", "camera", "modality")


@MODELS.register_module()
class ReIDModel(nn.Module):
    """A dict of encoders and, in training, a dict of losses.

    Args:
        encoders: `image`, and for text search also `text`: the arguments of an `Encoder` each.
        input_size: (height, width) that images are resized to.
        branches: The features that make up the descriptor, with their weights. By default `embedding` alone.
        losses, balancer: See `LossContainer`.
        num_classes, steps_per_epoch: Facts of the training data, which the engine supplies.
    """

    def __init__(
        self,
        encoders: Mapping[str, Mapping[str, Any]],
        input_size: Sequence[int],
        branches: Mapping[str, float | None] | None = None,
        losses: Mapping[str, Mapping[str, Any] | None] | None = None,
        balancer: Mapping[str, Any] | None = None,
        num_classes: int | None = None,
        steps_per_epoch: int | None = None,
    ) -> None:
        super().__init__()
        for name in encoders.keys() - set(INPUTS):
            raise ReIDError(f"An encoder is named after its input, so it cannot be '{name}'. {suggest(name, INPUTS)}")
        self.input_size = checked_size(input_size)
        self.branches = {name: weight for name, weight in sorted((branches or {"embedding": 1}).items()) if weight}
        self.spec = describe(dict(encoders=encoders, input_size=input_size, branches=self.branches))
        built = {
            name: build(MODELS, {"type": Encoder, **encoders[name]}, input_size=self.input_size)
            for name in sorted(encoders)
        }
        self.encoders = nn.ModuleDict(built)
        channels = qualified({name: encoder.channels for name, encoder in built.items()})
        context = dict(num_classes=num_classes, steps_per_epoch=steps_per_epoch)
        self.losses = None if losses is None else LossContainer(losses, balancer, channels, **context)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def place(self, device: torch.device | str) -> ReIDModel:
        """Move to `device`, with convolutions in the channels-last layout that images arrive in."""
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, batch: Features) -> dict[str, Tensor]:
        """The losses of one training batch."""
        assert self.losses is not None, "this model was built without losses"
        features = qualified({name: self.encode(name, batch) for name in self.encoders})
        return self.losses(_labels(batch) | features, self.device)

    def encode(self, name: str, batch: Features) -> Features:
        """All features of one encoder. Labels stay on the host, so routing by modality waits for no device."""
        return self.encoders[name](batch[name].to(self.device, non_blocking=True), _labels(batch))

    def embed(self, name: str, batch: Features) -> Tensor:
        """Unit descriptors (B, D) whose dot product is the weighted mean of the branches' cosines."""
        features = self.encode(name, batch)
        for branch in self.branches.keys() - features.keys():
            raise ReIDError(f"The descriptor needs '{branch}', but the {name} encoder offers {', '.join(features)}.")
        total = sum(self.branches.values())
        parts = [F.normalize(features[key].float()) * (weight / total) ** 0.5 for key, weight in self.branches.items()]
        return torch.cat(parts, dim=1)

    def val_step(self, batch: Features, tta: bool = False) -> Features:
        """Descriptors by input name. `tta` adds the images' mean with their mirror images, under that name."""
        descriptors = {name: self.embed(name, batch) for name in self.encoders if name in batch}
        if tta and "image" in batch:
            mirrored = self.embed("image", batch | {"image": batch["image"].flip(2)})
            descriptors["tta"] = F.normalize(descriptors["image"] + mirrored)
        return descriptors

    def train_step(self, batch: Features, optim_wrapper: OptimWrapper, wrapper: nn.Module | None = None) -> Features:
        """One update, through `wrapper` when DDP holds this model. Returns the values to log."""
        module = wrapper or self
        with optim_wrapper.optim_context(module):
            values = module(batch)
        optim_wrapper.update_params(values["loss"])
        return values | {"loss": values["loss"].detach()}


def checked_size(size: Any) -> tuple[int, int]:
    if not (isinstance(size, Sequence) and len(size) == 2 and all(type(side) is int and side > 0 for side in size)):
        raise ReIDError(f"model.input_size must be (height, width) in pixels, not {size!r}.")
    return size[0], size[1]


def describe(model_cfg: Mapping[str, Any]) -> dict[str, Any]:
    """A model's settings as plain data, less those that only say how training starts or runs."""
    return without_keys(model_cfg, "pretrained", "frozen_blocks", "grad_checkpointing")


def _labels(batch: Features) -> Features:
    return {name: batch[name] for name in LABELS if name in batch}
