# PEF and CMCC, with the augmentations, squared WRT, non-local blocks, schedule and flip averaging of CAJ.
# Adam stays in place of its SGD, whose steps would follow the size of the PEF term, which is in the hundreds.
_base_ = "../cmcc/rgbir_r50_non-local.py"

model = dict(losses=dict(wrt=dict(squared=True, normalise=False, inputs=dict(embedding="pooled"))))
train_dataloader = dict(
    pipeline=[*_base_.train_dataloader.pipeline, dict(type="ChannelErasing"), dict(type="ChannelExchange")]
)
tta = True
train_cfg = dict(max_epochs=100)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, end=10),
    dict(type="MultiStepLR", milestones=[20, 50], gamma=0.1),
]
