# With RDE's local branch, selected by attention alone.
_base_ = "text_clip.py"

_parts = dict(neck=[dict(type="AttentionSelection")])
model = dict(encoders=dict(image=_parts, text=_parts), losses=dict(background=None, centre=None))
