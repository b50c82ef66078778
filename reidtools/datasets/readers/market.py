"""Market-1501 and VeRi-776, whose file names carry the labels."""

import re
from collections.abc import Iterator
from typing import ClassVar

from reidtools.datasets.readers.base import Benchmark
from reidtools.errors import ReIDError
from reidtools.registry import DATASETS
from reidtools.structures import Record, Split

MARKET_NAME = re.compile(r"([^_]+)_c(\d+)(?=[s_.])", re.IGNORECASE)
JUNK_IDENTITY = "-1"


@DATASETS.register_module()
class Market1501(Benchmark):
    """Identity -1 (junk) is dropped; identity 0 (distractors) stays in the gallery."""

    layout = "{bounding_box_train,query,bounding_box_test}/<identity>_c<camera>s....jpg"
    homepage = "http://www.liangzheng.org/Project/project_reid.html"
    official: ClassVar = {"train images": 12936, "query images": 3368, "gallery images": 15913}
    folders: ClassVar = {Split.TRAIN: "bounding_box_train", Split.QUERY: "query", Split.GALLERY: "bounding_box_test"}

    def rows(self) -> Iterator[Record]:
        for split, folder in self.folders.items():
            for path in self.images(self.find(folder)):
                if not (match := MARKET_NAME.match(path, len(folder) + 1)):
                    raise ReIDError(f"The name of {self.root / path} does not fit the layout {self.layout}")
                if match[1] != JUNK_IDENTITY:
                    yield Record(path, match[1], split, int(match[2]))


@DATASETS.register_module()
class VeRi776(Market1501):
    layout = "image_{train,query,test}/<identity>_c<camera>_....jpg"
    homepage = "https://vehiclereid.github.io/VeRi/"
    official: ClassVar = {"train images": 37778, "query images": 1678, "gallery images": 11579}
    folders: ClassVar = {Split.TRAIN: "image_train", Split.QUERY: "image_query", Split.GALLERY: "image_test"}
