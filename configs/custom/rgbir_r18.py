# The RGB-infrared method on your own crops, small enough for a CPU.
_base_ = "../_base_/models/cmcc.py"

model = dict(
    input_size=(96, 96),
    encoders=dict(image=dict(backbone=dict(name="resnet18.tv_in1k", last_stride=2))),
    losses=dict(cmcc=dict(normalise=True)),
)
train_dataloader = dict(
    dataset=dict(type="CustomDataset", data_root="data/custom"),
    sampler=dict(type="CrossModalSampler", identities=16, instances=2),
    pipeline=[
        dict(type="RandomGrey", prob=0.5),
        dict(type="RandomInvert", prob=0.3),
        dict(type="BrightnessContrast", brightness=0.4, contrast=0.4),
    ],
)
train_cfg = dict(max_epochs=5)
optim_wrapper = dict(
    optimizer=dict(type="Adam", lr=5e-3, weight_decay=5e-4),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.2))),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=40),
    dict(type="CosineAnnealingLR", eta_min=0, convert_to_iter_based=True),
]
