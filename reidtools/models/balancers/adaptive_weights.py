"""Loss weights that follow how much each loss fluctuates (Su, Lu and Zhang, 2023)."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from reidtools.errors import ReIDError, suggest
from reidtools.models.gather import gather_batch
from reidtools.registry import MODELS


def printed(weights: Tensor, spread: Tensor, alpha: float) -> Tensor:
    """w1 <- w1 (alpha + max(s) / (s1 + s2)), w2 <- w2 (alpha + min(s) / (s1 + s2)): w1 only grows, w2 only shrinks."""
    return weights * (alpha + spread.sort(descending=True).values / spread.sum())


def balanced(weights: Tensor, spread: Tensor, alpha: float) -> Tensor:
    """w_i <- alpha w_i + s_other / (s1 + s2): it converges, and at alpha = 0.5 the weights sum to 2."""
    return alpha * weights + spread.flip(0) / spread.sum()


def malw(weights: Tensor, spread: Tensor, alpha: float) -> Tensor:
    """If s1 > s2, w1 <- alpha w1 + (1 - alpha) s2 / s1 (Huynh et al., 2021)."""
    moved = alpha * weights[0] + (1 - alpha) * spread[1] / spread[0]
    return torch.stack([torch.where(spread[0] > spread[1], moved, weights[0]), weights[1]])


# Name: (update, alpha, window in steps or None for one epoch).
RULES = {"printed": (printed, 0.5, None), "balanced": (balanced, 0.5, None), "malw": (malw, 0.9, 500)}


@MODELS.register_module()
class AdaptiveWeights(nn.Module):
    """Two weights, from 1, updated after each window from the standard deviations s of the two raw losses in it.

    All state is in buffers, so it is checkpointed, and no step waits for the device.

    Args:
        losses: The names of the two terms: the classification loss, then the metric loss.
        rule: `balanced`, `printed` or `malw`.
        alpha, window: By default the rule's own; see `RULES`.
    """

    weights: Tensor
    history: Tensor
    steps: Tensor

    def __init__(
        self,
        losses: Sequence[str],
        steps_per_epoch: int,
        rule: str = "balanced",
        alpha: float | None = None,
        window: int | None = None,
    ) -> None:
        super().__init__()
        if rule not in RULES:
            raise ReIDError(f"AdaptiveWeights has no rule '{rule}'. {suggest(rule, RULES)}")
        if len(losses) != 2:
            raise ReIDError(f"AdaptiveWeights weighs two losses, not {list(losses)}.")
        self.losses = tuple(losses)
        self.rule, default_alpha, default_window = RULES[rule]
        self.alpha = default_alpha if alpha is None else alpha
        self.register_buffer("weights", torch.ones(2))
        self.register_buffer("history", torch.zeros(window or default_window or steps_per_epoch, 2))
        self.register_buffer("steps", torch.tensor(0))

    @torch.no_grad()
    def forward(self, terms: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """The weights for this step. Its losses, averaged over ranks, count towards the next update."""
        current = self.weights.clone()
        values = gather_batch(torch.stack([terms[name] for name in self.losses])[None]).mean(dim=0, keepdim=True)
        self.history.copy_(torch.cat([self.history[1:], values]))
        self.steps += 1
        spread = self.history.std(dim=0, correction=0)
        due = (self.steps % len(self.history) == 0) & (spread.sum() > 0)
        self.weights.copy_(torch.where(due, self.rule(current, spread, self.alpha), current))
        return dict(zip(self.losses, current, strict=True))
