"""The frozen VGG-16 convolutions that the perceptual edge loss looks through."""

import torch
import torch.nn.functional as F
from timm.models import load_state_dict_from_hf
from torch import Tensor, nn

from reidtools.errors import ReIDError
from reidtools.weights import read_state

PUBLISHED = "timm/vgg16.tv_in1k"
# For each block, its width and the indices of its convolutions in the published `features`.
BLOCKS = ((64, (0, 2)), (128, (5, 7)), (256, (10, 12, 14)), (512, (17, 19, 21)), (512, (24, 26, 28)))


class FrozenVGG(nn.Module):
    """The first `depth` blocks of VGG-16, on one-channel images.

    The weights are non-persistent buffers, which no optimiser or checkpoint sees.

    Args:
        pretrained: True for the published ImageNet weights, or a local file of them. False draws fixed random
            filters, for tests that may not download.
    """

    def __init__(self, depth: int, pretrained: bool | str) -> None:
        super().__init__()
        state = _read_weights(pretrained)
        for _, layers in BLOCKS[:depth]:
            for layer in layers:
                if f"features.{layer}.weight" not in state:
                    raise ReIDError(f"{pretrained} does not hold VGG-16: it has no features.{layer}.weight.")
                weight, bias = state[f"features.{layer}.weight"], state[f"features.{layer}.bias"]
                if layer == 0:  # a grey image repeated three times meets the sum of the three filters
                    weight = weight.sum(dim=1, keepdim=True)
                self.register_buffer(f"weight{layer}", weight.clone(memory_format=torch.channels_last), False)
                self.register_buffer(f"bias{layer}", bias.clone(), False)

    def forward(self, x: Tensor, block: int) -> Tensor:
        """The last ReLU of one block, without its pooling."""
        for layer in BLOCKS[block][1]:
            x = F.conv2d(x, self.get_buffer(f"weight{layer}"), self.get_buffer(f"bias{layer}"), padding=1).relu_()
        return x


def _read_weights(pretrained: bool | str) -> dict[str, Tensor]:
    if isinstance(pretrained, str):
        return read_state(pretrained)
    if pretrained:
        try:
            return load_state_dict_from_hf(PUBLISHED, weights_only=True)
        except OSError as error:
            raise ReIDError(f"Cannot download {PUBLISHED}; give PEFLoss a local file as `pretrained`.") from error
    state: dict[str, Tensor] = {}
    generator, inputs = torch.Generator().manual_seed(0), 3
    for width, layers in BLOCKS:
        for layer in layers:
            filters = nn.init.kaiming_normal_(torch.empty(width, inputs, 3, 3), generator=generator)
            state |= {f"features.{layer}.weight": filters, f"features.{layer}.bias": torch.zeros(width)}
            inputs = width
    return state
