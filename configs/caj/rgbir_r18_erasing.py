# With channel exchange and channel erasing.
_base_ = "rgbir_r18_exchange.py"

train_dataloader = dict(pipeline=[*_base_.train_dataloader.pipeline, dict(type="ChannelErasing")])
