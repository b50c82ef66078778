# The same losses at full size, for a GPU: ResNet-50-IBN at 256 x 128.
_base_ = "market_r18.py"

model = dict(
    input_size=(256, 128),
    encoders=dict(
        image=dict(
            backbone=dict(_delete_=True, type="ResNetIBN", name="resnet50.tv_in1k", pretrained=True),
            neck=dict(_delete_=True, type="GeMPooling"),
        )
    ),
)
train_dataloader = dict(
    sampler=dict(identities=32, instances=4),
    pipeline=[dict(type="HorizontalFlip"), dict(type="PadCrop", padding=10), dict(type="RandomErasing")],
)
train_cfg = dict(max_epochs=40)
optim_wrapper = dict(optimizer=dict(lr=7e-4))
