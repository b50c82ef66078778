# The small RGB-infrared recipe, with channel exchange in place of grey images.
_base_ = "../custom/rgbir_r18.py"

train_dataloader = dict(pipeline=[dict(type="ChannelExchange"), *_base_.train_dataloader.pipeline[1:]])
