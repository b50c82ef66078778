"""Any timm model as a backbone."""

from collections.abc import Mapping
from typing import Any

import timm
from timm.layers import BlurPool2d
from timm.models.resnet import BasicBlock, Bottleneck
from torch import Tensor, nn

from reidtools.errors import ReIDError, suggest
from reidtools.models.features import Features
from reidtools.registry import MODELS
from reidtools.weights import load_strictly, read_state


@MODELS.register_module()
class TimmBackbone(nn.Module):
    """`input` (B, 3, H, W) to the last `feature_map` (B, C, h, w).

    Args:
        name: A timm model name, with or without a weight tag, such as `resnet50.tv_in1k`.
        pretrained: True for the published weights, or a local file.
        last_stride: The stride of a ResNet's fourth stage; 1 doubles h and w. Other models keep their own.
        dropped_stages: Leave out this many of the last stages.
        frozen_blocks: Keep a ResNet's stem and this many blocks fixed, which spares their backward pass.
        grad_checkpointing: Recompute activations in the backward pass, to save memory.
        options: Further arguments for `timm.create_model`.
    """

    mixed_precision = True
    net: Any

    def __init__(
        self,
        name: str,
        pretrained: bool | str = False,
        last_stride: int = 1,
        dropped_stages: int = 0,
        frozen_blocks: int | None = None,
        grad_checkpointing: bool = False,
        options: Mapping[str, Any] | None = None,
        input_size: tuple[int, int] | None = None,
    ) -> None:
        super().__init__()
        arguments = dict(options or {}) | dict(features_only=True, out_indices=(-1 - dropped_stages,))
        if isinstance(pretrained, str):
            arguments["pretrained_cfg_overlay"] = dict(state_dict=_fitting_state(name, pretrained), custom_load=False)
        published = _published_settings(name)
        if input_size and published["fixed_input_size"]:
            arguments.setdefault("img_size", input_size)
        self.net = create_timm_model(name, bool(pretrained), arguments)
        self.mean, self.std = published["mean"], published["std"]
        self.channels = {"feature_map": self.net.feature_info.channels()[-1]}
        if last_stride == 1 and self.is_resnet and not dropped_stages:
            _remove_stride(self.net.layer4[0])
        if grad_checkpointing:
            self.net.set_grad_checkpointing()
        if frozen_blocks is not None:
            self.require_resnet(name)
            stages = (module for key, module in self.net.named_children() if key.startswith("layer"))
            blocks = [block for stage in stages for block in stage]
            nn.ModuleList([self.net.conv1, self.net.bn1, *blocks[:frozen_blocks]]).requires_grad_(False)

    @property
    def is_resnet(self) -> bool:
        return hasattr(self.net, "layer1") and isinstance(self.net.layer1[0], BasicBlock | Bottleneck)

    def require_resnet(self, name: str) -> None:
        if not self.is_resnet:
            raise ReIDError(f"{type(self).__name__} needs one of timm's ResNets, which '{name}' is not.")

    def forward(self, input: Tensor) -> Features:
        (feature_map,) = self.net(input)
        if getattr(self.net, "output_fmt", None) == "NHWC":
            feature_map = feature_map.permute(0, 3, 1, 2)
        return {"feature_map": feature_map}


def create_timm_model(name: str, pretrained: bool, arguments: Mapping[str, Any]) -> Any:
    _published_settings(name)
    if "checkpoint_path" in arguments:  # options come from model files too, which must open no other file
        raise ReIDError("Give a backbone's weights as `pretrained`, not as `checkpoint_path`.")
    try:
        return timm.create_model(name, pretrained, **arguments)
    except (RuntimeError, OSError, IndexError) as error:
        raise ReIDError(f"Cannot build {name}: {' '.join(str(error).split())[:300]}") from error


def _published_settings(name: str) -> dict[str, Any]:
    if not timm.is_model(name):
        raise ReIDError(f"timm has no model '{name}'. {suggest(name, timm.list_models())}")
    try:
        return timm.get_pretrained_cfg(name).to_dict()  # type: ignore[union-attr]
    except RuntimeError as error:  # no such weight tag
        raise ReIDError(f"Cannot build {name}: {error}") from error


def _fitting_state(name: str, file: str) -> dict[str, Tensor]:
    """The file's weights, less any classifier. timm would only warn about those that do not fit a feature model."""
    whole = create_timm_model(name, False, {})
    classifiers = whole.pretrained_cfg.get("classifier") or ()
    prefixes = tuple(f"{each}." for each in ([classifiers] if isinstance(classifiers, str) else classifiers))
    state = {key: value for key, value in read_state(file).items() if not key.startswith(prefixes)}
    load_strictly(whole, {k: v for k, v in whole.state_dict().items() if k.startswith(prefixes)} | state, file)
    return whole.state_dict()


def _remove_stride(block: nn.Module) -> None:
    for name, module in list(block.named_modules()):
        if isinstance(module, nn.Conv2d):
            module.stride = (1, 1)
        elif isinstance(module, nn.AvgPool2d | BlurPool2d):
            block.set_submodule(name, nn.Identity())
