# The strong baseline of Luo et al., 2019, on Market-1501.
_base_ = "../_base_/datasets/market1501.py"

model = dict(
    type="ReIDModel",
    input_size=(256, 128),
    encoders=dict(
        image=dict(
            backbone=dict(type="TimmBackbone", name="resnet50.tv_in1k", pretrained=True),
            neck=dict(type="AveragePooling"),
            head=dict(type="BNNeck"),
        )
    ),
    losses=dict(
        identity=dict(type="IdentityLoss", smoothing=0.1),
        triplet=dict(type="TripletLoss", margin=0.3, inputs=dict(embedding="pooled")),
    ),
)
train_cfg = dict(max_epochs=120)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=3.5e-4, weight_decay=5e-4))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, end=10),
    dict(type="MultiStepLR", milestones=[40, 70], gamma=0.1),
]
