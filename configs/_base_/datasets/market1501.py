train_dataloader = dict(
    dataset=dict(type="Market1501", data_root="data/Market-1501-v15.09.15"),
    sampler=dict(type="IdentitySampler", identities=16, instances=4),
    pipeline=[dict(type="HorizontalFlip"), dict(type="PadCrop", padding=10), dict(type="RandomErasing")],
)
