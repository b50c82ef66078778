# One trial of RegDB; `reidtools sweep --trials 10` trains and averages all ten.
_base_ = "rgbir_r50.py"

train_dataloader = dict(dataset=dict(type="RegDB", data_root="data/RegDB", trial=1))
