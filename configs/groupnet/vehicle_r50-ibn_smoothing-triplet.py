# Label smoothing, with triplet.
_base_ = "vehicle_r50-ibn.py"

model = dict(
    losses=dict(metric=dict(_delete_=True, type="TripletLoss", inputs=dict(embedding="grouped"))),
    balancer=None,
)
