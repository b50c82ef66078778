_base_ = "reidtools::custom/image_r18.py"

custom_imports = dict(imports=["contrastive_loss"])
model = dict(losses=dict(contrastive=dict(type="ContrastiveLoss", margin=0.2, loss_weight=0.5)))
