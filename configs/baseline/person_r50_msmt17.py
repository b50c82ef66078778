# The strong baseline on MSMT17.
_base_ = "person_r50.py"

train_dataloader = dict(dataset=dict(type="MSMT17", data_root="data/MSMT17"))
