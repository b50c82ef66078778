# The second reading of PEF: the stem's 64 channels enter VGG at conv2_1.
_base_ = "rgbir_r50.py"

model = dict(losses=dict(pef=dict(reading="channels")))
