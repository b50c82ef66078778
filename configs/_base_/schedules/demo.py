train_cfg = dict(max_epochs=20)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=20),
    dict(type="CosineAnnealingLR", eta_min=0, convert_to_iter_based=True),
]
default_hooks = dict(checkpoint=dict(interval=10))
