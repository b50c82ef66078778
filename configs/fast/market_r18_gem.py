# Plain GeM pooling in place of the widened stripes.
_base_ = "market_r18.py"

model = dict(encoders=dict(image=dict(neck=dict(_delete_=True, type="GeMPooling"))))
