# The baseline with PEF.
_base_ = "rgbir_r18.py"

model = dict(losses=dict(cmcc=None))
