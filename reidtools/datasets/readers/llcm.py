"""LLCM."""

from collections.abc import Iterator
from typing import ClassVar

from reidtools.datasets.readers.base import Benchmark
from reidtools.datasets.readers.draws import modality_counts, rows_of, seeded_galleries
from reidtools.registry import DATASETS
from reidtools.structures import Modality, Protocol, Record, Records, Split, Trial


@DATASETS.register_module()
class LLCM(Benchmark):
    """All images of one modality query a seeded gallery of the other, one image per identity and camera.

    That follows the LLCM paper; its authors' script swaps the roles for RGB-to-infrared.
    """

    layout = "idx/train_{vis,nir}.txt of '<path> <label>', idx/test_id.txt, and test_{vis,nir}/cam<1-9>/<identity>/"
    homepage = "https://github.com/ZYK100/LLCM"
    official: ClassVar = {
        "train identities": 713,
        "train RGB images": 16946,
        "train IR images": 13975,
        "test identities": 351,
        "test RGB images": 8680,
        "test IR images": 7166,
    }

    def rows(self) -> Iterator[Record]:
        for name, modality in (("vis", Modality.RGB), ("nir", Modality.IR)):
            # Training labels are renumbered from 0, so they are not the test identities' numbers.
            for path, camera, label in self.lines(f"idx/train_{name}.txt", r"(\S*?_c(\d+)_\S*|\S+)\s+(\d+)"):
                yield Record(path, f"train/{label}", Split.TRAIN, int(camera or 0), modality)
            folder = self.find(f"test_{name}")
            for identity in self.identity_list("idx/test_id.txt"):
                for number in range(1, 10):
                    for path in self.images(f"{folder}/cam{number}/{identity:04d}"):
                        yield Record(path, f"{identity:04d}", Split.TEST, number, modality)

    def counts(self, records: Records) -> dict[str, int]:
        return modality_counts(records)

    def protocols(self, records: Records, with_text: bool) -> list[Protocol]:
        rgb, ir = (rows_of(records, Split.TEST, modality) for modality in Modality)
        return [
            Protocol(name, "llcm", [Trial(query, drawn) for drawn in seeded_galleries(records, pool)], records.camera)
            for name, query, pool in (("ir-to-rgb", ir, rgb), ("rgb-to-ir", rgb, ir))
        ]
