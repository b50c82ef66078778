from reidtools.models.necks.group_net import GroupNet
from reidtools.models.necks.pooling import AveragePooling, GeMPooling, StripePooling
from reidtools.models.necks.token_dictionary import TokenDictionary
from reidtools.models.necks.token_selection import AttentionSelection, SpatialEnergySelection

__all__ = [
    "AttentionSelection",
    "AveragePooling",
    "GeMPooling",
    "GroupNet",
    "SpatialEnergySelection",
    "StripePooling",
    "TokenDictionary",
]
