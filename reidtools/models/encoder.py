"""An encoder: backbone, then necks, then heads, passing named features along."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from reidtools.errors import ReIDError
from reidtools.models.features import Features, Wiring
from reidtools.registry import MODELS, build, look_up

Stages = Mapping[str, Any] | Sequence[Mapping[str, Any] | None] | None


class PixelNormaliser(nn.Module):
    """uint8 RGB (B, H, W, 3) to float (B, 3, H, W), channels-last: (x / 255 - mean) / std."""

    scale: Tensor
    shift: Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("scale", 1 / (255 * torch.tensor(std)))
        self.register_buffer("shift", -torch.tensor(mean) / torch.tensor(std))

    def forward(self, pixels: Tensor) -> Tensor:
        # Whole rows at a time: broadcasting over a last axis of 3 does not vectorise.
        width = pixels.shape[2]
        rows = pixels.flatten(2).float().mul_(self.scale.repeat(width)).add_(self.shift.repeat(width))
        return rows.unflatten(2, (width, 3)).permute(0, 3, 1, 2)


@MODELS.register_module()
class Encoder(nn.Module):
    """Turns images or token ids into named features.

    A stage returns a dict of new features, or one tensor, which is the new `embedding`. It states the widths of
    what it adds in `channels`, and later stages receive them as `in_channels`.

    Args:
        backbone: The first stage. It reads `input`; an image backbone states its `mean` and `std`.
        neck, head: A stage, a list of stages, or None.
        input_size: (height, width) of the images.
    """

    def __init__(
        self, backbone: Mapping[str, Any], input_size: tuple[int, int], neck: Stages = None, head: Stages = None
    ) -> None:
        super().__init__()
        self.channels: dict[str, int] = {}
        self.wirings: list[Wiring] = []
        self.backbone, *_ = self._build_stages(backbone, input_size)
        self.neck = nn.ModuleList(self._build_stages(neck, input_size))
        self.head = nn.ModuleList(self._build_stages(head, input_size))
        takes_pixels = hasattr(self.backbone, "mean")
        self.normaliser = PixelNormaliser(self.backbone.mean, self.backbone.std) if takes_pixels else nn.Identity()

    def _build_stages(self, configs: Stages, input_size: tuple[int, int]) -> list[Any]:
        stages = []
        for config in filter(None, configs if isinstance(configs, Sequence) else [configs]):
            options = dict(config)
            wiring = Wiring(look_up(MODELS, options), options.pop("inputs", None))
            stages.append(build(MODELS, options, input_size=input_size, **wiring.in_channels(self.channels)))
            self.channels.update(getattr(stages[-1], "channels", {}))
            self.wirings.append(wiring)
        return stages

    @property
    def reads(self) -> set[str]:
        """The features and labels that the stages ask for."""
        return {name for wiring in self.wirings for name in wiring.sources.values()}

    def forward(self, data: Tensor, labels: Features) -> Features:
        """`data` is uint8 (B, H, W, 3) or token ids (B, L). Stages may also read `labels`."""
        features = {"input": self.normaliser(data)}
        for stage, wiring in zip([self.backbone, *self.neck, *self.head], self.wirings, strict=True):
            output = wiring.call(stage, labels | features)
            added = output if isinstance(output, dict) else {"embedding": output}
            for name in added.keys() & features.keys() - {"embedding"}:
                raise ReIDError(f"{wiring.owner} writes '{name}' again; only 'embedding' may be overwritten.")
            features.update(added)
        return features
