from reidtools.models.losses.background import BackgroundLoss
from reidtools.models.losses.centre import CentreLoss
from reidtools.models.losses.circle import CircleLoss
from reidtools.models.losses.cmcc import CMCCLoss
from reidtools.models.losses.identity import IdentityLoss
from reidtools.models.losses.margin_identity import MarginIdentityLoss
from reidtools.models.losses.metric_learning import MetricLearningLoss
from reidtools.models.losses.pef import PEFLoss
from reidtools.models.losses.sdm import SDMLoss
from reidtools.models.losses.supcon import SupConLoss
from reidtools.models.losses.tal import TALLoss
from reidtools.models.losses.triplet import TripletLoss
from reidtools.models.losses.wrt import WRTLoss

__all__ = [
    "BackgroundLoss",
    "CMCCLoss",
    "CentreLoss",
    "CircleLoss",
    "IdentityLoss",
    "MarginIdentityLoss",
    "MetricLearningLoss",
    "PEFLoss",
    "SDMLoss",
    "SupConLoss",
    "TALLoss",
    "TripletLoss",
    "WRTLoss",
]
