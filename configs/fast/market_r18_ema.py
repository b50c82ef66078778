# The model is a moving average of the weights and of batch norm's statistics.
_base_ = "market_r18.py"

custom_hooks = [dict(type="EMAHook", momentum=0.02, update_buffers=True)]
