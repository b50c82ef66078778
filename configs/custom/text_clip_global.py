# Fine-tuned CLIP: the global branch alone.
_base_ = "text_clip.py"

_parts = dict(neck=[], head=None)
model = dict(
    encoders=dict(image=_parts, text=_parts),
    branches=dict(local=None),
    losses=dict(local_tal=None, background=None, centre=None),
)
