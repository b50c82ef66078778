# The RGB-infrared method from scratch on the synthetic set. PEF is left out, as VGG would be a download.
_base_ = ["../_base_/models/cmcc.py", "../_base_/schedules/demo.py"]

model = dict(
    input_size=(64, 32),
    encoders=dict(image=dict(backbone=dict(name="resnet10t", pretrained=False))),
    losses=dict(pef=None, cmcc=dict(normalise=True)),
)
train_dataloader = dict(
    dataset=dict(type="CustomDataset", data_root="synthetic"),
    sampler=dict(type="CrossModalSampler", identities=16, instances=2),
    pipeline=[dict(type="RandomGrey"), dict(type="PadCrop", padding=2)],
)
