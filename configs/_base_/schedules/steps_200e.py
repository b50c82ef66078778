train_cfg = dict(max_epochs=200)
optim_wrapper = dict(
    optimizer=dict(type="Adam", lr=5e-3, weight_decay=5e-4),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
)
# Epochs count from 0: 5e-4 at 0, 5e-3 from 10, then a tenth at 20, 25 and 30.
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, end=11),
    dict(type="MultiStepLR", milestones=[20, 25, 30], gamma=0.1),
]
