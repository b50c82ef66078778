# The baseline with CMCC.
_base_ = "rgbir_r50.py"

model = dict(losses=dict(pef=None))
