# Fixed weights 0.5:0.5.
_base_ = "vehicle_r50-ibn.py"

model = dict(losses=dict(identity=dict(loss_weight=0.5), metric=dict(loss_weight=0.5)), balancer=None)
