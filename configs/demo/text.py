# The text-to-image method from scratch on the synthetic set, with a tiny CLIP.
_base_ = ["../_base_/models/hybrid_token.py", "../_base_/schedules/demo.py"]

_tiny = dict(
    backbone=dict(
        pretrained=None,
        options=dict(
            embed_dim=64,
            vision_cfg=dict(width=64, head_width=32, layers=2, patch_size=8),
            text_cfg=dict(width=64, heads=2, layers=2),
        ),
    ),
    head=dict(out_channels=128),
)
model = dict(
    input_size=(64, 32),
    encoders=dict(image=_tiny, text=_tiny),
    losses=dict(tal=dict(temperature=0.1, margin=0.2), local_tal=dict(temperature=0.1, margin=0.2)),
)
train_dataloader = dict(
    dataset=dict(type="CustomDataset", data_root="synthetic"),
    sampler=dict(type="ShuffleSampler", batch_size=32),
    pipeline=[dict(type="PadCrop", padding=2)],
)
