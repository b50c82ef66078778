# With the dictionary and spatial-energy selection.
_base_ = "text_clip.py"

model = dict(losses=dict(background=None, centre=None))
