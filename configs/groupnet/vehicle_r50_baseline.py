# ResNet-50 with cross-entropy and triplet.
_base_ = "vehicle_r50-ibn.py"

model = dict(
    encoders=dict(image=dict(backbone=dict(type="TimmBackbone"), neck=[dict(type="AveragePooling")])),
    losses=dict(
        identity=dict(smoothing=0.0), metric=dict(_delete_=True, type="TripletLoss", inputs=dict(embedding="pooled"))
    ),
    balancer=None,
)
