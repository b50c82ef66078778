# GroupNet and IBN, with cross-entropy and triplet.
_base_ = "vehicle_r50-ibn.py"

model = dict(
    losses=dict(
        identity=dict(smoothing=0.0), metric=dict(_delete_=True, type="TripletLoss", inputs=dict(embedding="grouped"))
    ),
    balancer=None,
)
