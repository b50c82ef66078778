"""The text-to-image benchmarks: CUHK-PEDES, ICFG-PEDES and RSTPReid."""

import json
from collections.abc import Iterator
from typing import ClassVar

from reidtools.datasets.readers.base import Benchmark
from reidtools.errors import ReIDError
from reidtools.registry import DATASETS
from reidtools.structures import Record, Records, Split


class CaptionBenchmark(Benchmark):
    """`imgs/` and a JSON list of records. Every caption queries every image of its split."""

    files: ClassVar[tuple[str, ...]]
    path_key = "file_path"

    def rows(self) -> Iterator[Record]:
        file, folder = self.root / self.find(*self.files), self.find("imgs")
        try:
            entries = json.loads(file.read_bytes())
        except ValueError as error:
            raise ReIDError(f"{file} is not valid JSON: {error}.") from error
        for number, entry in enumerate(entries, 1):
            try:
                path, split, captions = entry[self.path_key], Split[entry["split"].upper()], entry["captions"]
                identity = str(entry["id"])
            except (KeyError, TypeError) as error:
                raise ReIDError(
                    f"{file}, record {number}: it needs split, id, captions and {self.path_key}."
                ) from error
            if not captions or not all(caption.strip() for caption in captions):
                raise ReIDError(f"{file}, record {number} ({path}): a caption is empty.")
            for caption in captions:
                yield Record(f"{folder}/{path}", identity, split, caption=caption)

    def counts(self, records: Records) -> dict[str, int]:
        return super().counts(records) | {f"{split.name.lower()} captions": len(records.rows(split)) for split in Split}


def _official(**splits: tuple[int, int]) -> dict[str, int]:
    kinds = ("images", "captions")
    return {f"{split} {kind}": n for split, pair in splits.items() for kind, n in zip(kinds, pair, strict=True)}


@DATASETS.register_module()
class CUHKPEDES(CaptionBenchmark):
    layout = "imgs/ and reid_raw.json"
    homepage = "https://github.com/ShuangLI59/Person-Search-with-Natural-Language-Description"
    files = ("reid_raw.json",)
    official = _official(train=(34054, 68126), val=(3078, 6158), test=(3074, 6156))


@DATASETS.register_module()
class ICFGPEDES(CaptionBenchmark):
    layout = "imgs/ and ICFG-PEDES.json"
    homepage = "https://github.com/zifyloo/SSAN"
    files = ("ICFG-PEDES.json", "ICFG_PEDES.json")
    official = _official(train=(34674, 34674), test=(19848, 19848))


@DATASETS.register_module()
class RSTPReid(CaptionBenchmark):
    layout = "imgs/ and data_captions.json"
    homepage = "https://github.com/NjtechCVLab/RSTPReid-Dataset"
    files = ("data_captions.json",)
    path_key = "img_path"
    official = _official(train=(18505, 37010), val=(1000, 2000), test=(1000, 2000))
