"""open_clip's image and text transformers, with their local tokens and the global token's attention.

Both give:
    embedding (B, D): the projected global token, equal to open_clip's own output.
    tokens (B, L, D): the projected tokens.
    valid (B, L): which tokens are local ones, as against the class, start, end and padding tokens.
    attention (B, heads, L): the global token's attention in the last block, without gradient.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from reidtools.errors import ReIDError, suggest
from reidtools.models.features import Features
from reidtools.registry import MODELS
from reidtools.weights import read_file

CLIP_MEAN = (0.48145466, 0.4578275, 0.40821073)
CLIP_STD = (0.26862954, 0.26130258, 0.27577711)
SHAPE_OPTIONS = {"embed_dim", "vision_cfg", "text_cfg", "width", "layers", "heads", "head_width", "mlp_ratio"}
SHAPE_OPTIONS |= {"patch_size", "image_size"}


class CLIPTower(nn.Module):
    """What the two transformers share.

    Args:
        name: An open_clip model with plain transformers, such as `ViT-B-16-quickgelu`.
        pretrained: One of its weight tags, such as `openai`, or a local file.
        frozen_blocks: Keep the input embeddings and this many blocks fixed; None trains everything.
        grad_checkpointing: Recompute activations in the backward pass, to save memory.
        options: Another shape: `embed_dim`, or `vision_cfg` and `text_cfg` with `width`, `layers` and so on.
    """

    mixed_precision = True
    part: str
    input_layers: tuple[str, ...]

    def __init__(
        self,
        name: str,
        pretrained: str | None = None,
        frozen_blocks: int | None = None,
        grad_checkpointing: bool = False,
        options: Mapping[str, Any] | None = None,
        input_size: tuple[int, int] | None = None,
    ) -> None:
        super().__init__()
        clip = _create_clip(name, pretrained or None, input_size, options or {})
        self.net = getattr(clip, self.part)
        if not hasattr(self.net, "transformer") or not hasattr(self.net.transformer, "resblocks"):
            raise ReIDError(f"{type(self).__name__} needs a plain transformer, which '{name}' does not have.")
        self.grad_checkpointing = grad_checkpointing
        self.channels = dict.fromkeys(("embedding", "tokens"), self.net.output_dim)
        if frozen_blocks is not None:
            for layer in self.input_layers:
                getattr(self.net, layer).requires_grad_(False)
            self.net.transformer.resblocks[:frozen_blocks].requires_grad_(False)

    def transform(self, x: Tensor, position: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The blocks' output (B, L, C), and the attention of the token at `position` (B,) in the last one."""
        blocks = self.net.transformer.resblocks
        for block in blocks:
            entering = x
            if self.grad_checkpointing and self.training:
                x = checkpoint(block, x, attn_mask=mask, use_reentrant=False)
            else:
                x = block(x, attn_mask=mask)
        return x, attention_row(blocks[-1], entering, position, mask)


@MODELS.register_module()
class CLIPImage(CLIPTower):
    """CLIP's vision transformer at the model's input size; position embeddings are resized to fit."""

    part = "visual"
    input_layers = ("conv1", "class_embedding", "positional_embedding", "ln_pre")
    mean, std = CLIP_MEAN, CLIP_STD

    def forward(self, input: Tensor) -> Features:
        net = self.net
        patches = net.conv1(input).flatten(2).transpose(1, 2)
        start = net.class_embedding.to(patches.dtype).expand(patches.shape[0], 1, -1)
        x = net.ln_pre(torch.cat([start, patches], dim=1) + net.positional_embedding.to(patches.dtype))
        x, attention = self.transform(x, x.new_zeros(x.shape[0], dtype=torch.long))
        tokens = net.ln_post(x) @ net.proj
        valid = (torch.arange(x.shape[1], device=x.device) > 0).expand(x.shape[0], -1)
        return {"embedding": tokens[:, 0], "tokens": tokens, "valid": valid, "attention": attention}


@MODELS.register_module()
class CLIPText(CLIPTower):
    """CLIP's causal text transformer on token ids (B, L), for any L up to its context length."""

    part = "text"
    input_layers = ("token_embedding", "positional_embedding")

    def forward(self, input: Tensor) -> Features:
        net, length = self.net, input.shape[1]
        end = input.argmax(dim=1)  # the end token has the highest id
        x = net.token_embedding(input) + net.positional_embedding[:length]
        x, attention = self.transform(x, end, net.attn_mask[:length, :length])
        tokens = net.ln_final(x) @ net.text_projection
        positions = torch.arange(length, device=x.device)
        valid = (positions > 0) & (positions < end[:, None])
        return {"embedding": _at(tokens, end), "tokens": tokens, "valid": valid, "attention": attention}


@torch.no_grad()
def attention_row(block: Any, x: Tensor, position: Tensor, mask: Tensor | None) -> Tensor:
    """softmax_l(q . k_l / sqrt(d)) per head, (B, heads, L), for the one query at `position`.

    q . (W_k x_l) = (W_k^T q) . x_l, so no keys are formed; the key bias is the same for all l and cancels.
    """
    with torch.autocast(x.device.type, enabled=False):
        x, attn = block.ln_1(x.float()), block.attn
        to_query, to_key, _ = attn.in_proj_weight.chunk(3)
        query = _at(x, position) @ to_query.T + attn.in_proj_bias[: len(to_query)]
        heads = (attn.num_heads, attn.head_dim)
        probes = torch.einsum("bhd,hdc->bhc", query.unflatten(1, heads), to_key.unflatten(0, heads))
        logits = probes @ x.transpose(1, 2) * attn.head_dim**-0.5
        return (logits if mask is None else logits + mask[position, None]).softmax(dim=2)


def _at(tokens: Tensor, position: Tensor) -> Tensor:
    return tokens[torch.arange(tokens.shape[0], device=tokens.device), position]


def _create_clip(
    name: str, pretrained: str | None, image_size: tuple[int, int] | None, options: Mapping[str, Any]
) -> nn.Module:
    import open_clip  # an optional dependency, and slow to import

    # These come from model files too, which must not make open_clip fetch or unpickle anything.
    if name not in open_clip.list_models():
        raise ReIDError(f"open_clip has no model '{name}'. {suggest(name, open_clip.list_models())}")
    for key in {*options, *options.get("vision_cfg", ()), *options.get("text_cfg", ())} - SHAPE_OPTIONS:
        raise ReIDError(f"A CLIP backbone's options cannot hold '{key}'. {suggest(key, SHAPE_OPTIONS)}")
    # It would warn of random weights whenever they are about to come from a model file.
    logging.getLogger("open_clip.factory").setLevel(logging.WARNING if pretrained else logging.ERROR)
    if pretrained and Path(pretrained).suffix:
        read_file(pretrained)  # a missing, truncated or unsafe file gets the usual message
    if "vision_cfg" in options and image_size:
        options = {**options, "vision_cfg": {**options["vision_cfg"], "image_size": image_size}}
    try:
        return open_clip.create_model(
            name, pretrained, force_image_size=image_size, force_custom_text=True, pretrained_text=False, **options
        )
    except (RuntimeError, OSError) as error:
        cause = " ".join(str(error).split())[:300]
        raise ReIDError(f"Cannot build {name} with pretrained={pretrained!r}: {cause}") from error
