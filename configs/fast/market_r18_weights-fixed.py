# The vehicle method's two losses, at fixed weights 1:1.
_base_ = "market_r18_softmax.py"

model = dict(losses=dict(metric=dict(_delete_=True, type="SupConLoss")))
