"""A ResNet with one stem for each modality."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from mmcv.cnn import NonLocal2d
from timm.models import checkpoint_seq
from torch import Tensor, nn

from reidtools.models.backbones.timm_backbone import TimmBackbone
from reidtools.models.features import Features
from reidtools.registry import MODELS
from reidtools.structures import Modality


@MODELS.register_module()
class TwoStemResNet(nn.Module):
    """Each sample passes the stem (conv, BN, ReLU, pool) of its own modality, then the shared stages.

    Gives `stem` (B, 64, H / 4, W / 4) and `feature_map`.

    Args:
        name, pretrained, last_stride, grad_checkpointing: As for `TimmBackbone`. Both stems start alike.
        non_local: For each stage, how many of its last blocks a non-local block follows.
    """

    mixed_precision = True

    def __init__(
        self,
        name: str,
        pretrained: bool | str = False,
        last_stride: int = 1,
        non_local: Sequence[int] = (0, 0, 0, 0),
        grad_checkpointing: bool = False,
    ) -> None:
        super().__init__()
        resnet = TimmBackbone(name, pretrained, last_stride)
        resnet.require_resnet(name)
        net = resnet.net
        self.mean, self.std, self.channels = resnet.mean, resnet.std, resnet.channels
        self.grad_checkpointing = grad_checkpointing
        # ReLU and max pooling commute, and after the pooling ReLU has a quarter of the work.
        stem = nn.Sequential(net.conv1, net.bn1, net.maxpool, nn.ReLU())
        self.stems = nn.ModuleList(deepcopy(stem) for _ in Modality)
        self.blocks = nn.Sequential()
        for stage, count in zip((net.layer1, net.layer2, net.layer3, net.layer4), non_local, strict=True):
            for index, block in enumerate(stage):
                self.blocks.append(block)
                if index >= len(stage) - count:
                    width = getattr(block, "conv3", block.conv2).out_channels
                    self.blocks.append(NonLocal2d(width, mode="dot_product", norm_cfg=dict(type="BN")))

    def forward(self, input: Tensor, modality: Tensor) -> Features:
        stem = self._route(input, modality)
        recompute = self.grad_checkpointing and self.training
        return {"stem": stem, "feature_map": checkpoint_seq(self.blocks, stem) if recompute else self.blocks(stem)}

    def _route(self, images: Tensor, modality: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # a graph has fixed branches, so both stems run and one result is kept
            rgb, ir = (stem(images) for stem in self.stems)
            return torch.where(modality[:, None, None, None] == Modality.IR.value, ir, rgb)
        order = modality.argsort(stable=True)
        counts = modality.bincount(minlength=len(Modality)).tolist()
        groups = _take(images, order).split(counts)
        # An absent modality's stem still runs, on nothing, so that DDP finds a gradient for it.
        return _take(torch.cat([stem(group) for stem, group in zip(self.stems, groups, strict=True)]), order.argsort())


def _take(maps: Tensor, order: Tensor) -> Tensor:
    """maps[order], copied as whole channels-last samples."""
    return maps.permute(0, 2, 3, 1).index_select(0, order.to(maps.device, non_blocking=True)).permute(0, 3, 1, 2)
