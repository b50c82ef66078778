"""The BN neck (Luo et al., 2019)."""

from torch import Tensor, nn

from reidtools.registry import MODELS


@MODELS.register_module()
class BNNeck(nn.Module):
    """Batch norm on `embedding` (B, C) with the bias held at zero, so that identities spread around the origin."""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(in_channels)
        self.norm.bias.requires_grad_(False)

    def forward(self, embedding: Tensor) -> Tensor:
        return self.norm(embedding)
