"""Rewriting a model for inference: batch norm folded into convolutions, and weights laid out for the CPU."""

from contextlib import ExitStack
from copy import deepcopy

import torch
from timm.layers import BatchNormAct2d
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from reidtools.models import ReIDModel


@torch.no_grad()
def fold_batch_norm(model: ReIDModel) -> None:
    """Fold each batch norm of the image encoder into the convolution whose output it reads.

    Pairs are found by running the model, so any architecture will do. Where a convolution's output also goes
    elsewhere, as in a pre-activation network, folding would change the result, and the model is left as it was.
    """
    if not any(isinstance(module, nn.BatchNorm2d) for module in model.modules()):
        return
    pixels = torch.randint(256, (2, *model.input_size, 3), dtype=torch.uint8, generator=torch.Generator())
    batch, encoder = {"image": pixels, "modality": torch.arange(2)}, model.encoders["image"]
    names, pairs = {module: name for name, module in encoder.named_modules()}, {}

    def tag(conv: nn.Module, _: object, output: Tensor) -> None:
        output.made_by = conv  # type: ignore[attr-defined]

    def pair(norm: nn.Module, inputs: tuple[Tensor]) -> None:
        if hasattr(inputs[0], "made_by"):
            pairs[norm] = inputs[0].made_by

    with ExitStack() as hooks:
        for module in names:
            if type(module) is nn.Conv2d:
                hooks.enter_context(module.register_forward_hook(tag))
            elif type(module) in (nn.BatchNorm2d, BatchNormAct2d):
                hooks.enter_context(module.register_forward_pre_hook(pair))
        before = model.embed("image", batch)

    model.encoders["image"] = folded = deepcopy(encoder)
    for norm, conv in pairs.items():
        folded.set_submodule(names[conv], fuse_conv_bn_eval(conv, norm))  # type: ignore[arg-type]
        folded.set_submodule(names[norm], getattr(norm, "act", nn.Identity()))
    if (model.embed("image", batch) - before).norm(dim=1).max() > 1e-3:
        model.encoders["image"] = encoder


class PackedConv2d(nn.Module):
    """A convolution that keeps its weights in oneDNN's layout. `nn.Conv2d` converts them at every call.

    The layout depends on the input's shape, so they are packed anew when that changes.
    """

    def __init__(self, conv: nn.Conv2d, dtype: torch.dtype) -> None:
        super().__init__()
        self.conv, self.dtype = conv.to(dtype), dtype
        self.geometry = (conv.padding, conv.stride, conv.dilation, conv.groups)
        self.packed: tuple[torch.Size, Tensor] | None = None

    def forward(self, x: Tensor) -> Tensor:
        x, packed, mkldnn = x.to(self.dtype, memory_format=torch.channels_last), self.packed, torch.ops.mkldnn
        if not len(x):
            return self.conv(x)
        if packed is None or packed[0] != x.shape:
            packed = self.packed = (
                x.shape,
                mkldnn._reorder_convolution_weight(self.conv.weight, *self.geometry, x.shape),
            )
        return mkldnn._convolution_pointwise(x, packed[1], self.conv.bias, *self.geometry, "none", [], "")


def precast(backbone: nn.Module, dtype: torch.dtype, device: torch.device) -> None:
    """Give convolutions and linear layers the format that autocast would convert them to at every call."""
    pack = device.type == "cpu" and _onednn_runs(dtype)
    for name, module in list(backbone.named_modules()):
        if type(module) is nn.Conv2d and pack and module.padding_mode == "zeros" and type(module.padding) is tuple:
            backbone.set_submodule(name, PackedConv2d(module, dtype))
        elif type(module) in (nn.Conv2d, nn.Linear):
            module.to(dtype)


def _onednn_runs(dtype: torch.dtype) -> bool:
    """oneDNN refuses a 16-bit format on a processor that lacks the instructions for it."""
    checks = {torch.bfloat16: "_is_mkldnn_bf16_supported", torch.float16: "_is_mkldnn_fp16_supported"}
    return torch.backends.mkldnn.is_available() and (dtype not in checks or getattr(torch.ops.mkldnn, checks[dtype])())
