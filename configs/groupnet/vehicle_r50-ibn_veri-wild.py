# VERI-Wild, scored at its three sizes.
_base_ = "vehicle_r50-ibn.py"

train_dataloader = dict(dataset=dict(type="VERIWild", data_root="data/VERI-Wild"))
