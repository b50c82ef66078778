"""The model class and its registered components."""

from reidtools.models import backbones, balancers, heads, losses, necks
from reidtools.models.model import ReIDModel

__all__ = ["ReIDModel", "backbones", "balancers", "heads", "losses", "necks"]
