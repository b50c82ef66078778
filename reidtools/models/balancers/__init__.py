from reidtools.models.balancers.adaptive_weights import AdaptiveWeights

__all__ = ["AdaptiveWeights"]
