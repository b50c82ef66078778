"""RegDB."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import ClassVar

from reidtools.datasets.readers.base import Benchmark
from reidtools.datasets.readers.draws import modality_counts
from reidtools.registry import DATASETS
from reidtools.structures import Modality, Record, Records, Split


@DATASETS.register_module()
class RegDB(Benchmark):
    """Both directions on one `trial`, from 1 to 10. Each trial is another identity split, so it needs its own model."""

    layout = "idx/{train,test}_{visible,thermal}_{1..10}.txt of '<modality>/<person>/<file> <label>'"
    homepage = "http://dm.dongguk.edu/link.html"
    official: ClassVar = {
        "train identities": 206,
        "test identities": 206,
        **{f"{split} {modality.name} images": 2060 for split in ("train", "test") for modality in Modality},
    }

    def __init__(self, data_root: str | Path, trial: int = 1) -> None:
        super().__init__(data_root)
        self.trial = trial

    def rows(self) -> Iterator[Record]:
        for split in (Split.TRAIN, Split.TEST):
            # A label means something only within its list, so it is named after the first visible image's folder.
            names: dict[str, str] = {}
            for kind, modality in (("visible", Modality.RGB), ("thermal", Modality.IR)):
                for path, label in self.lines(f"idx/{split.name.lower()}_{kind}_{self.trial}.txt", r"(.+?)\s+(\d+)"):
                    name = names.setdefault(label, PurePosixPath(path).parent.name)
                    yield Record(path, name, split, modality=modality)

    def counts(self, records: Records) -> dict[str, int]:
        return modality_counts(records)
