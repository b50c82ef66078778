# All but the background loss.
_base_ = "text_vit-b16.py"

model = dict(losses=dict(background=None))
