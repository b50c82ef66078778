# Two epochs.
_base_ = "market_r18.py"

train_cfg = dict(max_epochs=2)
