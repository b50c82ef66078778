# The text-to-image method on your own crops and captions, small enough for a CPU.
_base_ = "../_base_/models/hybrid_token.py"

model = dict(
    input_size=(128, 64),
    encoders=dict(image=dict(backbone=dict(frozen_blocks=0)), text=dict(backbone=dict(frozen_blocks=0))),
)
train_dataloader = dict(
    dataset=dict(type="CustomDataset", data_root="data/custom"),
    sampler=dict(type="ShuffleSampler", batch_size=32),
    pipeline=[dict(type="HorizontalFlip"), dict(type="PadCrop", padding=4)],
)
train_cfg = dict(max_epochs=3)
optim_wrapper = dict(
    optimizer=dict(type="Adam", lr=1e-3, weight_decay=4e-5),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.01))),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=15),
    dict(type="CosineAnnealingLR", eta_min=0, convert_to_iter_based=True),
]
