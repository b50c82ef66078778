# The vehicle method on your own crops, small enough for a CPU.
_base_ = "../_base_/models/groupnet.py"

model = dict(
    input_size=(128, 128),
    encoders=dict(
        image=dict(
            backbone=dict(name="resnet18.tv_in1k"),
            neck=[dict(type="GeMPooling"), dict(type="GroupNet", groups=8)],
        )
    ),
)
train_dataloader = dict(
    dataset=dict(type="CustomDataset", data_root="data/custom"),
    sampler=dict(type="IdentitySampler", identities=16, instances=2),
    pipeline=[
        dict(type="HorizontalFlip"),
        dict(type="PadCrop", padding=8),
        dict(type="BrightnessContrast"),
    ],
)
train_cfg = dict(max_epochs=13)
optim_wrapper = dict(
    optimizer=dict(type="Adam", lr=5e-4, weight_decay=5e-4),
    # In a few hundred steps the classifier must catch up, and GroupNet must not wander from its identity start.
    paramwise_cfg=dict(custom_keys=dict(classifier=dict(lr_mult=10), neck=dict(lr_mult=0.1))),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=25),
    dict(type="CosineAnnealingLR", eta_min=0, convert_to_iter_based=True),
]
