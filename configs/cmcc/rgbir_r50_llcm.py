# LLCM, in both directions.
_base_ = "rgbir_r50.py"

train_dataloader = dict(dataset=dict(type="LLCM", data_root="data/LLCM"))
