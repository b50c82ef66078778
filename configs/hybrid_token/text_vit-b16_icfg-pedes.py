# ICFG-PEDES.
_base_ = "text_vit-b16.py"

train_dataloader = dict(dataset=dict(type="ICFGPEDES", data_root="data/ICFG-PEDES"))
