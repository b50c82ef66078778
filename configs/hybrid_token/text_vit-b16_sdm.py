# The global branch alone, with SDM in place of TAL.
_base_ = "text_vit-b16.py"

_parts = dict(neck=[], head=None)
model = dict(
    encoders=dict(image=_parts, text=_parts),
    branches=dict(local=None),
    losses=dict(tal=dict(type="SDMLoss"), local_tal=None, background=None, centre=None),
)
