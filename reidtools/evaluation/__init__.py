"""Ranking, re-ranking and verification as pure functions, and the MMEngine metric that calls them."""

from reidtools.evaluation.api import evaluate

__all__ = ["evaluate"]
