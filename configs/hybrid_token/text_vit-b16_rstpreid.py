# RSTPReid.
_base_ = "text_vit-b16.py"

train_dataloader = dict(dataset=dict(type="RSTPReid", data_root="data/RSTPReid"))
