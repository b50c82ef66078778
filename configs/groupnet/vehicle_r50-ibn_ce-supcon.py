# SupCon, with plain cross-entropy.
_base_ = "vehicle_r50-ibn.py"

model = dict(
    losses=dict(identity=dict(smoothing=0.0)),
    balancer=None,
)
