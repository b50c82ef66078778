# With the dictionary and spatial-energy selection.
_base_ = "text_vit-b16.py"

model = dict(losses=dict(background=None, centre=None))
