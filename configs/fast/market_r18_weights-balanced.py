# Adaptive weights. In one epoch, this window gives about as many updates as the paper's 24 epochs do.
_base_ = "market_r18_weights-fixed.py"

model = dict(balancer=dict(type="AdaptiveWeights", losses=["identity", "metric"], rule="balanced", window=13))
