# Fourteen epochs, with random erasing.
_base_ = "market_r18.py"

train_dataloader = dict(pipeline=[*_base_.train_dataloader.pipeline, dict(type="RandomErasing")])
train_cfg = dict(max_epochs=14)
