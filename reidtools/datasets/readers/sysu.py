"""SYSU-MM01."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from reidtools.datasets.readers.base import Benchmark
from reidtools.datasets.readers.draws import TRIALS, folders_of, modality_counts, rows_of, seeded_galleries
from reidtools.errors import ReIDError, suggest
from reidtools.registry import DATASETS
from reidtools.structures import Modality, Protocol, Record, Records, Split, Trial

INFRARED_CAMERAS = (3, 6)
GALLERY_CAMERAS = {"all": (1, 2, 4, 5), "indoor": (1, 2)}
SHOTS = {"single": 1, "multi": 10}
DRAWS = ("seeded", "official")


@DATASETS.register_module()
class SYSUMM01(Benchmark):
    """Infrared queries against ten RGB galleries: all-search and indoor, single- and multi-shot.

    Args:
        draw: Which galleries give the main scores: `seeded`, as in most papers, or `official`.
        permutations: The owners' `rand_perm_cam.mat`, absolute or under the root. Where it exists, both draws are
            scored.
    """

    layout = "cam{1..6}/<identity, 4 digits>/<number, 4 digits>.jpg, and exp/{train,val,test}_id.txt"
    homepage = "https://github.com/wuancong/SYSU-MM01"
    official: ClassVar = {
        "train identities": 395,
        "train RGB images": 22258,
        "train IR images": 11909,
        "test identities": 96,
        "test IR images": 3803,
    }

    def __init__(self, data_root: str | Path, draw: str = "seeded", permutations: str | None = None) -> None:
        super().__init__(data_root)
        if draw not in DRAWS:
            raise ReIDError(f"SYSUMM01 has no draw '{draw}'. {suggest(draw, DRAWS)}")
        self.permutations = self.root / (permutations or "exp/rand_perm_cam.mat")
        with_official = draw == "official" or permutations is not None or self.permutations.exists()
        self.draws = sorted(DRAWS, key=lambda name: name != draw) if with_official else [draw]

    def rows(self) -> Iterator[Record]:
        for name, split in (("train", Split.TRAIN), ("val", Split.TRAIN), ("test", Split.TEST)):
            for identity in sorted(self.identity_list(f"exp/{name}_id.txt")):
                for camera in range(1, 7):
                    modality = Modality.IR if camera in INFRARED_CAMERAS else Modality.RGB
                    for path in self.images(f"cam{camera}/{identity:04d}"):
                        yield Record(path, f"{identity:04d}", split, camera, modality)

    def counts(self, records: Records) -> dict[str, int]:
        return modality_counts(records)

    def protocols(self, records: Records, with_text: bool) -> list[Protocol]:
        assert records.camera is not None
        query, visible = rows_of(records, Split.TEST, Modality.IR), rows_of(records, Split.TEST, Modality.RGB)
        protocols = []
        for draw in self.draws:
            galleries = seeded_galleries if draw == "seeded" else self._official_galleries
            for search, cameras in GALLERY_CAMERAS.items():
                candidates = visible[np.isin(records.camera[visible], cameras)]
                for shot, count in SHOTS.items():
                    trials = [Trial(query, gallery) for gallery in galleries(records, candidates, count)]
                    protocols.append(Protocol(f"{draw}-{search}-{shot}", "sysu", trials, records.camera))
        return protocols

    def _official_galleries(self, records: Records, rows: np.ndarray, shots: int) -> list[np.ndarray]:
        """Cell [camera][identity] holds (10, n) image numbers; trial t takes the first `shots` of row t."""
        try:
            cells = loadmat(str(self.permutations))["rand_perm_cam"]
        except (OSError, ValueError, KeyError, MatReadError) as error:
            raise ReIDError(
                f"Cannot read the official draws from {self.permutations}. "
                f"The file rand_perm_cam.mat comes with the owners' evaluation code, at {self.homepage}."
            ) from error
        picks = []
        for (identity, camera), folder in folders_of(records, rows).items():
            row_of = {Path(records.path[row]).stem: row for row in folder}
            try:
                numbers = cells[camera - 1, 0][identity - 1, 0]
                picks.append([[row_of[f"{int(n):04d}"] for n in numbers[trial, :shots]] for trial in range(TRIALS)])
            except LookupError as error:
                folder_path = records.file(folder[0]).parent
                raise ReIDError(f"The images in {folder_path} are not those that {self.permutations} draws.") from error
        return list(np.concatenate(picks, axis=1))
