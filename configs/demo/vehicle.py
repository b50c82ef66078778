# The vehicle method from scratch on the synthetic set.
_base_ = ["../_base_/models/groupnet.py", "../_base_/schedules/demo.py"]

model = dict(input_size=(48, 48), encoders=dict(image=dict(backbone=dict(name="resnet10t", pretrained=False))))
train_dataloader = dict(
    dataset=dict(type="CustomDataset", data_root="synthetic"),
    sampler=dict(type="IdentitySampler", identities=16, instances=2),
    pipeline=[dict(type="PadCrop", padding=2)],
)
