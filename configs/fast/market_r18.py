# The most accuracy for a CPU's minutes on Market-1501: three stages of ResNet-18, of which two are trained.
_base_ = "../_base_/datasets/market1501.py"

model = dict(
    type="ReIDModel",
    input_size=(128, 64),
    encoders=dict(
        image=dict(
            backbone=dict(
                type="TimmBackbone", name="resnet18.tv_in1k", pretrained=True, dropped_stages=1, frozen_blocks=2
            ),
            neck=dict(type="StripePooling", width=1024, stripes=2),
            head=dict(type="BNNeck"),
        )
    ),
    losses=dict(
        identity=dict(type="MarginIdentityLoss", scale=16, margin=0.2, smoothing=0.1),
        metric=dict(type="CircleLoss", loss_weight=0.1),
    ),
)
train_dataloader = dict(
    sampler=dict(identities=16, instances=2),
    pipeline=[dict(type="HorizontalFlip"), dict(type="PadCrop", padding=3)],
)
train_cfg = dict(max_epochs=3)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=2e-3, weight_decay=0.05))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=64),
    dict(type="CosineAnnealingLR", eta_min=0, convert_to_iter_based=True),
]
