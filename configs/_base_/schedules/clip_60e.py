train_cfg = dict(max_epochs=60)
# CLIP trains at 1e-5 and the new layers at 1e-3.
optim_wrapper = dict(
    optimizer=dict(type="Adam", lr=1e-3, eps=1e-3, weight_decay=4e-5),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.01))),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, end=6),
    dict(type="CosineAnnealingLR", eta_min=0, begin=5),
]
