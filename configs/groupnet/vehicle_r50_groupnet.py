# The baseline with GroupNet.
_base_ = "vehicle_r50-ibn.py"

model = dict(
    encoders=dict(image=dict(backbone=dict(type="TimmBackbone"))),
    losses=dict(
        identity=dict(smoothing=0.0), metric=dict(_delete_=True, type="TripletLoss", inputs=dict(embedding="grouped"))
    ),
    balancer=None,
)
