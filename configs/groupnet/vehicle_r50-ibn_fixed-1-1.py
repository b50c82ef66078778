# Label smoothing and SupCon, at fixed weights 1:1.
_base_ = "vehicle_r50-ibn.py"

model = dict(balancer=None)
