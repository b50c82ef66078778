# Fixed weights 1:2.
_base_ = "vehicle_r50-ibn.py"

model = dict(losses=dict(metric=dict(loss_weight=2.0)), balancer=None)
