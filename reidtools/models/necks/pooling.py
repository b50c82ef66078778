"""Global pooling: `feature_map` (B, C, h, w) to `pooled` (B, C), which is also the first `embedding`."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from reidtools.errors import ReIDError
from reidtools.models.features import Features
from reidtools.registry import MODELS


@MODELS.register_module()
class AveragePooling(nn.Module):
    """The mean over positions."""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.channels = {"pooled": in_channels, "embedding": in_channels}

    def pool(self, positions: Tensor) -> Tensor:
        return positions.mean(dim=1)

    def forward(self, feature_map: Tensor) -> Features:
        # As (B, h w, C), the gradient comes back channels-last, like the map itself.
        pooled = self.pool(feature_map.flatten(2).transpose(1, 2))
        return {"pooled": pooled, "embedding": pooled}


@MODELS.register_module()
class GeMPooling(AveragePooling):
    """The generalised mean, (mean of max(x, eps)^p)^(1 / p): the average at p = 1, the maximum as p grows."""

    def __init__(self, in_channels: int, p: float = 3.0, learnable: bool = False, eps: float = 1e-6) -> None:
        super().__init__(in_channels)
        self.p = nn.Parameter(torch.tensor(float(p))) if learnable else p
        self.eps = eps

    def pool(self, positions: Tensor) -> Tensor:
        return positions.clamp(min=self.eps).pow(self.p).mean(dim=1).pow(1 / self.p)


@MODELS.register_module()
class StripePooling(GeMPooling):
    """Widens each position to `width` channels (1 x 1 convolution, BN, ReLU), then pools horizontal stripes by GeM.

    `pooled` is the stripes side by side, (B, stripes x width). It makes up for a backbone's dropped, wide last stage.
    """

    def __init__(self, in_channels: int, width: int = 1024, stripes: int = 2, p: float = 3.0) -> None:
        super().__init__(stripes * width, p)
        self.stripes = stripes
        self.widen = nn.Sequential(nn.Conv2d(in_channels, width, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU())

    def forward(self, feature_map: Tensor) -> Features:
        if (rows := feature_map.shape[2]) < self.stripes:
            raise ReIDError(f"Cannot cut a map of {rows} rows into {self.stripes} stripes. Raise model.input_size.")
        positions = self.widen(feature_map).permute(0, 2, 3, 1)
        edges = [rows * stripe // self.stripes for stripe in range(self.stripes + 1)]
        pooled = torch.cat([self.pool(positions[:, top:end].flatten(1, 2)) for top, end in pairwise(edges)], dim=1)
        return {"pooled": pooled, "embedding": pooled}
