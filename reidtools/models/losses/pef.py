"""Perceptual edge features loss (Gao et al., ACM MM 2021)."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from mmengine.dist import get_world_size
from torch import Tensor, nn

from reidtools.errors import ReIDError, suggest
from reidtools.models.gather import gather_batch
from reidtools.models.losses.vgg import FrozenVGG
from reidtools.registry import MODELS

TAPPED_BLOCKS = {"mean": range(4), "channels": range(1, 5)}


def sobel_edges(images: Tensor) -> Tensor:
    """The Sobel gradient magnitude (B, 1, H, W) of the channel mean of images (B, 3, H, W)."""
    grey = F.pad(((images[:, 0] + images[:, 1] + images[:, 2]) / 3)[:, None], (1, 1, 1, 1), mode="replicate")
    across, down = grey[..., 2:] - grey[..., :-2], grey[..., 2:, :] - grey[..., :-2, :]
    horizontal = (across[..., :-2, :] + across[..., 2:, :]).add_(across[..., 1:-1, :], alpha=2)
    vertical = (down[..., :-2] + down[..., 2:]).add_(down[..., 1:-1], alpha=2)
    return horizontal.square_().addcmul_(vertical, vertical).sqrt_()


@MODELS.register_module()
class PEFLoss(nn.Module):
    """Sum over modalities of the mean of sum_t |phi_t(z) - phi_t(e)|^2 / (C_t H_t W_t).

    z is `stem` (B, 64, h, w); e is the Sobel magnitude of `input`, averaged down to h x w; phi_t is the last ReLU
    of a block of a frozen VGG-16.

    Args:
        reading: How z enters VGG. `mean`: averaged over channels, at conv1_1, tapping blocks 1 to 4.
            `channels`: as it is, at conv2_1, tapping blocks 2 to 5; e reaches conv2_1 through block 1.
        pretrained: See `FrozenVGG`.
    """

    per_sample = True
    mixed_precision = True  # for VGG's convolutions; differences are summed in fp32

    def __init__(self, reading: str = "mean", pretrained: bool | str = True) -> None:
        super().__init__()
        if reading not in TAPPED_BLOCKS:
            raise ReIDError(f"PEFLoss has no reading '{reading}'. {suggest(reading, TAPPED_BLOCKS)}")
        self.reading, self.blocks = reading, TAPPED_BLOCKS[reading]
        self.vgg = FrozenVGG(self.blocks.stop, pretrained)

    def forward(self, stem: Tensor, input: Tensor, modality: Tensor) -> Tensor:
        edges = F.adaptive_avg_pool2d(sobel_edges(input.detach()), (stem.shape[2], stem.shape[3]))
        if self.reading == "mean":
            stem = stem.permute(0, 2, 3, 1).mean(dim=3, dtype=torch.float32)[:, None]
        else:
            edges = self.vgg(edges, 0)
        errors = [
            (seen - wanted).permute(0, 2, 3, 1).flatten(1).float().square().mean(dim=1)
            for seen, wanted in zip(self._taps(stem), self._taps(edges), strict=True)
        ]
        # Each modality's mean is over all ranks, whose losses DDP then averages.
        peers = (modality[:, None] == gather_batch(modality)).sum(dim=1)
        return (torch.stack(errors).sum(dim=0) / peers).sum() * get_world_size()

    def _taps(self, x: Tensor) -> Iterator[Tensor]:
        for block in self.blocks:
            x = self.vgg(x if block == self.blocks.start else F.max_pool2d(x, 2), block)
            yield x
