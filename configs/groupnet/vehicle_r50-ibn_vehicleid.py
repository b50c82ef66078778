# VehicleID, scored at its three sizes.
_base_ = "vehicle_r50-ibn.py"

train_dataloader = dict(dataset=dict(type="VehicleID", data_root="data/VehicleID_V1.0"))
