model = dict(
    type="ReIDModel",
    input_size=(384, 128),
    encoders=dict(
        image=dict(
            backbone=dict(type="CLIPImage", name="ViT-B-16-quickgelu", pretrained="openai"),
            neck=[dict(type="TokenDictionary"), dict(type="SpatialEnergySelection")],
            head=dict(type="LocalEmbedding"),
        ),
        text=dict(
            backbone=dict(type="CLIPText", name="ViT-B-16-quickgelu", pretrained="openai"),
            neck=[dict(type="TokenDictionary"), dict(type="SpatialEnergySelection")],
            head=dict(type="LocalEmbedding"),
        ),
    ),
    branches=dict(embedding=1, local=1),
    losses=dict(
        tal=dict(type="TALLoss", inputs=dict(image="image.embedding", text="text.embedding")),
        local_tal=dict(type="TALLoss", inputs=dict(image="image.local", text="text.local")),
        background=dict(
            type="BackgroundLoss", loss_weight=0.1, inputs=dict(image="image.background", text="text.background")
        ),
        centre=dict(type="CentreLoss", loss_weight=0.1, inputs=dict(image="image.local", text="text.local")),
    ),
)
