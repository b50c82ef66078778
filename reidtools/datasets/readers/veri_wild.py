"""VERI-Wild."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np

from reidtools.datasets.readers.sized import SizedBenchmark
from reidtools.errors import ReIDError
from reidtools.registry import DATASETS
from reidtools.structures import Protocol, Record, Records, Split, Trial

LISTS = "train_test_split"


@DATASETS.register_module()
class VERIWild(SizedBenchmark):
    """Either release: with cameras in `vehicle_info.txt`, or in the lists."""

    layout = (
        "images/<id>/<name>.jpg, and in train_test_split/ either train_list.txt, test_{3000,5000,10000}[_query].txt "
        "of '<id>/<name>' with vehicle_info.txt, or train_list_start0.txt, test_{3000,5000,10000}_id[_query].txt "
        "of '<path> <label> <camera>'"
    )
    homepage = "https://github.com/PKU-IMRE/VERI-Wild"
    all_sizes = (3000, 5000, 10000)
    official: ClassVar = {
        "train images": 277797,
        "images in test 3000": 41861,
        "images in test 5000": 69389,
        "images in test 10000": 138517,
    }

    @cached_property
    def _cameras(self) -> dict[str, str]:
        lines = self.lines(f"{LISTS}/vehicle_info.txt", r"([^;]+?)(?:\.jpg)?;(\d+)(?:;.*)?", header=True)
        return {image: camera for image, camera in lines}

    def _listed(self, split: Split, *names: str) -> Iterator[Record]:
        folder, file = self.find("images"), self.find(*(f"{LISTS}/{name}.txt" for name in names))
        # The folder is the identity in both releases; the second one's labels restart in each list.
        for image, identity, camera in self.lines(file, r"(([^/\s]+)/\S+?)(?:\.jpg)?(?:\s+\d+\s+(\d+))?"):
            if camera is None and image not in self._cameras:
                raise ReIDError(f"{self.root / file} lists {image}, which vehicle_info.txt does not.")
            yield Record(f"{folder}/{image}.jpg", identity, split, int(camera or self._cameras[image]))

    def rows(self) -> list[Record]:
        tests = (
            (size, row)
            for size in self.sizes
            for split, suffix in ((Split.QUERY, "_query"), (Split.GALLERY, ""))
            for row in self._listed(split, f"test_{size}{suffix}", f"test_{size}_id{suffix}")
        )
        return self.numbered(list(self._listed(Split.TRAIN, "train_list", "train_list_start0")), tests)

    def protocols(self, records: Records, with_text: bool) -> list[Protocol]:
        def trial(size: int) -> Trial:
            return Trial(np.array(self.test_rows[size, Split.QUERY]), np.array(self.test_rows[size, Split.GALLERY]))

        return [Protocol(f"test-{size}", "market", [trial(size)], records.camera) for size in self.sizes]
