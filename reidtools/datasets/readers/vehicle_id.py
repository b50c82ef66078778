"""VehicleID."""

import random
from collections import defaultdict
from typing import ClassVar

import numpy as np

from reidtools.datasets.readers.sized import SizedBenchmark
from reidtools.registry import DATASETS
from reidtools.structures import Protocol, Record, Records, Split, Trial

TRIALS = 10


@DATASETS.register_module()
class VehicleID(SizedBenchmark):
    """In each of ten seeded draws, one image of each identity is the gallery and the rest are queries."""

    layout = "image/<name>.jpg, and train_test_split/{train_list,test_list_{800,1600,2400}}.txt of '<name> <id>'"
    homepage = "https://pkuml.org/resources/pku-vehicleid.html"
    all_sizes = (800, 1600, 2400)
    official: ClassVar = {
        "train images": 113346,
        "images in test 800": 6493,
        "images in test 1600": 13377,
        "images in test 2400": 19777,
    }

    def _listed(self, name: str, split: Split) -> list[Record]:
        folder, lines = self.find("image"), self.lines(f"train_test_split/{name}.txt", r"(\S+)\s+(\S+)")
        return [Record(f"{folder}/{image}.jpg", identity, split) for image, identity in lines]

    def rows(self) -> list[Record]:
        tests = ((size, row) for size in self.sizes for row in self._listed(f"test_list_{size}", Split.TEST))
        return self.numbered(self._listed("train_list", Split.TRAIN), tests)

    def protocols(self, records: Records, with_text: bool) -> list[Protocol]:
        protocols = []
        for size in self.sizes:
            rows, per_identity = self.test_rows[size, Split.TEST], defaultdict(list)
            for row in sorted(rows, key=lambda row: (records.identity[row], records.path[row])):
                per_identity[records.identity[row]].append(row)
            galleries = [list(map(random.Random(trial).choice, per_identity.values())) for trial in range(TRIALS)]
            trials = [Trial(np.setdiff1d(rows, gallery), np.array(gallery)) for gallery in galleries]
            protocols.append(Protocol(f"test-{size}", "plain", trials))
        return protocols
