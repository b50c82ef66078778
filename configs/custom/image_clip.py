# CLIP's ViT-B/16 image tower on your own crops.
_base_ = "image_dinov2.py"

model = dict(
    input_size=(64, 64),
    encoders=dict(image=dict(backbone=dict(name="vit_base_patch16_clip_quickgelu_224.openai"))),
)
train_cfg = dict(max_epochs=2)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.01))))
