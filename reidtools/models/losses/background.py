"""The background loss of the hybrid-token method."""

from torch import Tensor, nn

from reidtools.registry import MODELS


@MODELS.register_module()
class BackgroundLoss(nn.Module):
    """Mean over pairs of |b_image - b_text|^2 for (B, C) backgrounds. A pair adds 0 if either is absent (zero)."""

    per_sample = True

    def forward(self, image: Tensor, text: Tensor) -> Tensor:
        present = image.any(dim=1) & text.any(dim=1)
        return ((image - text).square().sum(dim=1) * present).mean()
