# The baseline with PEF.
_base_ = "rgbir_r50.py"

model = dict(losses=dict(cmcc=None))
