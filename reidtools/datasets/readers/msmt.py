"""MSMT17."""

from collections.abc import Iterator
from typing import ClassVar

from reidtools.datasets.readers.base import Benchmark
from reidtools.registry import DATASETS
from reidtools.structures import Record, Split

LISTS = {"train": Split.TRAIN, "val": Split.TRAIN, "query": Split.QUERY, "gallery": Split.GALLERY}


@DATASETS.register_module()
class MSMT17(Benchmark):
    """Either release. Its val list shows training identities, so it joins the training split."""

    layout = "{train,test}/ or {mask_train_v2,mask_test_v2}/, and list_{train,val,query,gallery}.txt of '<path> <id>'"
    homepage = "http://www.pkuvmc.com/publications/msmt17.html"
    official: ClassVar = {"train images": 32621, "query images": 11659, "gallery images": 82161}

    def rows(self) -> Iterator[Record]:
        for name, split in LISTS.items():
            half = "train" if split is Split.TRAIN else "test"
            folder = self.find(half, f"mask_{half}_v2")
            for path, camera, identity in self.lines(f"list_{name}.txt", r"((?:\S*/)?[^_/]+_[^_/]+_(\d+)_\S+)\s+(\d+)"):
                # Both halves number their people from 0.
                yield Record(f"{folder}/{path}", f"{half}/{identity}", split, int(camera))
