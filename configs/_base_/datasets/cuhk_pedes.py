train_dataloader = dict(
    dataset=dict(type="CUHKPEDES", data_root="data/CUHK-PEDES"),
    sampler=dict(type="ShuffleSampler", batch_size=64),
    pipeline=[
        dict(type="HorizontalFlip"),
        dict(type="PadCrop", padding=10),
        dict(type="RandomErasing"),
        dict(type="WordAugment", prob=0.2),
    ],
)
