# With the local branch and the token dictionary.
_base_ = "text_clip.py"

_parts = dict(neck=[dict(type="TokenDictionary"), dict(type="AttentionSelection")])
model = dict(encoders=dict(image=_parts, text=_parts), losses=dict(background=None, centre=None))
