model = dict(
    type="ReIDModel",
    input_size=(288, 144),
    encoders=dict(
        image=dict(
            backbone=dict(type="TwoStemResNet", name="resnet50.tv_in1k", pretrained=True),
            neck=dict(type="GeMPooling", p=3),
            head=dict(type="BNNeck"),
        )
    ),
    losses=dict(
        identity=dict(type="IdentityLoss"),
        wrt=dict(type="WRTLoss"),
        pef=dict(type="PEFLoss", reading="mean"),
        cmcc=dict(type="CMCCLoss"),
    ),
)
