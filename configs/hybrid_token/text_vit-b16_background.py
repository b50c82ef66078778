# All but the centre loss.
_base_ = "text_vit-b16.py"

model = dict(losses=dict(centre=None))
