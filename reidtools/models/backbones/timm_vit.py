"""timm's vision transformers, such as DINOv2 and CLIP's image tower, at any input size."""

from collections.abc import Mapping
from typing import Any

import torch.nn.functional as F
from timm.models.vision_transformer import VisionTransformer, checkpoint_filter_fn
from torch import Tensor, nn

from reidtools.errors import ReIDError
from reidtools.models.backbones.timm_backbone import create_timm_model
from reidtools.models.features import Features
from reidtools.registry import MODELS
from reidtools.weights import load_strictly, read_state


@MODELS.register_module()
class TimmViT(nn.Module):
    """`input` (B, 3, H, W) to the model's global token as `embedding` (B, C), and its patches as `feature_map`.

    The image is padded to whole patches with the mean colour, and the position embedding is resampled to that grid.

    Args:
        name, grad_checkpointing, options: As for `TimmBackbone`.
        pretrained: True for the published weights, or a local file in timm's, DINOv2's or open_clip's layout.
    """

    mixed_precision = True

    def __init__(
        self,
        name: str,
        input_size: tuple[int, int],
        pretrained: bool | str = False,
        grad_checkpointing: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.net = net = create_timm_model(name, pretrained is True, {"num_classes": 0, **(options or {})})
        if not isinstance(net, VisionTransformer):
            raise ReIDError(f"TimmViT needs a plain vision transformer, which '{name}' is not. Use TimmBackbone.")
        if isinstance(pretrained, str):
            state = checkpoint_filter_fn(read_state(pretrained), net)
            load_strictly(net, {key: value for key, value in state.items() if not key.startswith("head.")}, pretrained)
        (height, width), (tall, wide) = input_size, self.net.patch_embed.patch_size
        self.padding = (0, -width % wide, 0, -height % tall)
        net.set_input_size((height + -height % tall, width + -width % wide))
        net.set_grad_checkpointing(grad_checkpointing)
        self.mean, self.std = (self.net.pretrained_cfg[key] for key in ("mean", "std"))
        self.channels = dict.fromkeys(("embedding", "feature_map"), net.num_features)

    def forward(self, input: Tensor) -> Features:
        tokens = self.net.forward_features(F.pad(input, self.padding))
        patches = tokens[:, self.net.num_prefix_tokens :].unflatten(1, self.net.patch_embed.grid_size)
        return {"embedding": self.net.forward_head(tokens), "feature_map": patches.permute(0, 3, 1, 2)}
