from reidtools.models.backbones.clip import CLIPImage, CLIPText
from reidtools.models.backbones.ibn import ResNetIBN
from reidtools.models.backbones.timm_backbone import TimmBackbone
from reidtools.models.backbones.timm_vit import TimmViT
from reidtools.models.backbones.two_stem import TwoStemResNet

__all__ = ["CLIPImage", "CLIPText", "ResNetIBN", "TimmBackbone", "TimmViT", "TwoStemResNet"]
