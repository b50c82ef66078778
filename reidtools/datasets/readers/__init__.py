from reidtools.datasets.readers.base import Reader
from reidtools.datasets.readers.custom import CustomDataset
from reidtools.datasets.readers.joined import JoinedDataset
from reidtools.datasets.readers.llcm import LLCM
from reidtools.datasets.readers.market import Market1501, VeRi776
from reidtools.datasets.readers.msmt import MSMT17
from reidtools.datasets.readers.pedes import CUHKPEDES, ICFGPEDES, RSTPReid
from reidtools.datasets.readers.regdb import RegDB
from reidtools.datasets.readers.sysu import SYSUMM01
from reidtools.datasets.readers.vehicle_id import VehicleID
from reidtools.datasets.readers.veri_wild import VERIWild

__all__ = [
    "CUHKPEDES",
    "ICFGPEDES",
    "LLCM",
    "MSMT17",
    "SYSUMM01",
    "CustomDataset",
    "JoinedDataset",
    "Market1501",
    "RSTPReid",
    "Reader",
    "RegDB",
    "VERIWild",
    "VeRi776",
    "VehicleID",
]
