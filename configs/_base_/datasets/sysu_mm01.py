train_dataloader = dict(
    dataset=dict(type="SYSUMM01", data_root="data/SYSU-MM01"),
    sampler=dict(type="CrossModalSampler", identities=8, instances=4),
    pipeline=[dict(type="PadCrop", padding=10), dict(type="HorizontalFlip")],
)
