# Non-local blocks where AGW has them.
_base_ = "rgbir_r50.py"

model = dict(encoders=dict(image=dict(backbone=dict(non_local=(0, 2, 3, 0)))))
