# Identity and WRT losses only.
_base_ = "rgbir_r18.py"

model = dict(losses=dict(pef=None, cmcc=None))
