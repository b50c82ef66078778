# CLIP's ViT-B/16 image tower on your own crops.
_base_ = "image_dinov2.py"

model = dict(encoders=dict(image=dict(backbone=dict(name="vit_base_patch16_clip_quickgelu_224.openai"))))
