"""ResNet with instance-batch normalisation (IBN-a; Pan et al., ECCV 2018)."""

import torch
from torch import Tensor, nn

from reidtools.models.backbones.timm_backbone import TimmBackbone
from reidtools.registry import MODELS
from reidtools.weights import load_strictly, read_state


class InstanceBatchNorm(nn.Module):
    """Instance norm on the first half of the channels and batch norm on the rest, started from `norm`'s values.

    The children bear the names that IBN-Net's published weights use.
    """

    def __init__(self, norm: nn.BatchNorm2d) -> None:
        super().__init__()
        half = norm.num_features // 2
        self.sizes = [half, norm.num_features - half]
        self.IN = nn.InstanceNorm2d(half, affine=True)
        self.BN = nn.BatchNorm2d(self.sizes[1])
        self.IN.load_state_dict({"weight": norm.weight[:half], "bias": norm.bias[:half]})
        self.BN.load_state_dict(
            {key: value[half:] if value.ndim else value for key, value in norm.state_dict().items()}
        )

    def forward(self, x: Tensor) -> Tensor:
        first, second = x.split(self.sizes, dim=1)
        # Instance norm has no channels-last kernel, and `cat` keeps that layout only if both halves have it.
        first, second = (part.contiguous(memory_format=torch.channels_last) for part in (self.IN(first), second))
        return torch.cat([first.to(x.dtype), self.BN(second)], dim=1)


@MODELS.register_module()
class ResNetIBN(TimmBackbone):
    """A timm ResNet whose first norm in each block of stages 1 to 3 is an `InstanceBatchNorm`.

    `pretrained` is True for the plain ResNet's published weights, or a file of a plain ResNet or of IBN-Net.
    """

    def __init__(
        self, name: str, pretrained: bool | str = False, last_stride: int = 1, grad_checkpointing: bool = False
    ) -> None:
        state = read_state(pretrained) if isinstance(pretrained, str) else {}
        from_ibn_net = any(".IN." in key for key in state)
        super().__init__(
            name, False if from_ibn_net else pretrained, last_stride, grad_checkpointing=grad_checkpointing
        )
        self.require_resnet(name)
        for block in (*self.net.layer1, *self.net.layer2, *self.net.layer3):
            block.bn1 = InstanceBatchNorm(block.bn1)
        if from_ibn_net:
            # Some releases saved running statistics for instance norm, which never reads them.
            unused = ("fc.", ".IN.running_", ".IN.num_batches")
            state = {key: value for key, value in state.items() if not any(part in key for part in unused)}
            load_strictly(self.net, state, str(pretrained))
