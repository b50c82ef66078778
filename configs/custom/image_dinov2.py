# DINOv2's ViT-S/14 on your own crops. Any input size will do.
_base_ = "image_r18.py"

model = dict(
    input_size=(84, 84),
    encoders=dict(
        image=dict(backbone=dict(type="TimmViT", name="vit_small_patch14_dinov2.lvd142m"), neck=[]),
    ),
    balancer=None,
)
train_cfg = dict(max_epochs=3)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05),
    paramwise_cfg=dict(_delete_=True, custom_keys=dict(backbone=dict(lr_mult=0.02))),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=10),
    dict(type="CosineAnnealingLR", eta_min=0, convert_to_iter_based=True),
]
