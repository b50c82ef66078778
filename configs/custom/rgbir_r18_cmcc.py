# The baseline with CMCC.
_base_ = "rgbir_r18.py"

model = dict(losses=dict(pef=None))
