train_dataloader = dict(
    dataset=dict(type="VeRi776", data_root="data/VeRi"),
    sampler=dict(type="IdentitySampler", identities=16, instances=4),
    pipeline=[dict(type="HorizontalFlip"), dict(type="PadCrop", padding=10), dict(type="RandomErasing")],
)
