model = dict(
    type="ReIDModel",
    input_size=(256, 256),
    encoders=dict(
        image=dict(
            backbone=dict(type="ResNetIBN", name="resnet50.tv_in1k", pretrained=True),
            neck=[dict(type="AveragePooling"), dict(type="GroupNet", groups=8)],
            head=dict(type="BNNeck"),
        )
    ),
    losses=dict(
        identity=dict(type="IdentityLoss", smoothing=0.1),
        metric=dict(type="SupConLoss", temperature=0.1),
    ),
    balancer=dict(type="AdaptiveWeights", losses=["identity", "metric"], rule="balanced"),
)
