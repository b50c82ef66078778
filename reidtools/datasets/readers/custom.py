"""A user's own data: a table, folders of identities, or Market-style file names."""

from dataclasses import replace
from pathlib import Path

from reidtools.datasets.readers.base import Reader
from reidtools.datasets.readers.folders import read_folders
from reidtools.datasets.readers.table import read_table
from reidtools.datasets.splits import hold_out, hold_out_saved
from reidtools.errors import ReIDError
from reidtools.registry import DATASETS
from reidtools.structures import Records, Split

TABLE = "annotations.csv"


@DATASETS.register_module()
class CustomDataset(Reader):
    """Reads `annotations.csv` if `data_root` has one, and its folders if not.

    Args:
        table: Another table, absolute or under the root.
        test_share, split_seed: Where the data has no test rows, which identities are held out. 0 holds out none.
        split_file: An earlier run's `split.json`, to hold out the identities that it did.
        closed_set: Allow the same identities in training and testing, as animal studies do.
        use_cameras: False scores as if there were no cameras, so that matches from the same camera count.
    """

    def __init__(
        self,
        data_root: str | Path,
        table: str | None = None,
        test_share: float = 0.2,
        split_seed: int = 0,
        split_file: str | None = None,
        closed_set: bool = False,
        use_cameras: bool = True,
    ) -> None:
        self.root, self.table = Path(data_root).expanduser(), table
        self.test_share, self.split_seed, self.split_file = test_share, split_seed, split_file
        self.closed_set, self.use_cameras = closed_set, use_cameras

    def read(self) -> Records:
        table = self._find_table()
        columns = read_table(table) if table else read_folders(self.root)
        if not columns["path"]:
            raise ReIDError(f"{table} has no rows." if table else f"{self.root} holds no {TABLE} and no images.")
        columns.setdefault("split", [Split.TRAIN] * len(columns["path"]))
        records = Records.from_columns(self.root, **columns)
        if not self.use_cameras:
            records = replace(records, camera=None, camera_names=None)
        if self.split_file:
            return hold_out_saved(records, Path(self.split_file))
        self.held_out = bool(self.test_share) and bool((records.split <= Split.VAL).all())
        return hold_out(records, self.test_share, self.split_seed, Split.TEST) if self.held_out else records

    def notes(self, records: Records) -> list[str]:
        note = f"The data has no test rows, so {self.test_share:.0%} of its training identities are held out."
        return [note] if self.held_out else []

    def _find_table(self) -> Path | None:
        if not self.root.is_dir():
            raise ReIDError(f"There is no folder {self.root}. Name the one that holds your data with --data-root.")
        if self.table:
            if not (self.root / self.table).is_file():
                raise ReIDError(f"There is no table {self.root / self.table}.")
            return self.root / self.table
        return table_in(self.root)


def table_in(folder: Path) -> Path | None:
    return next((file for file in sorted(folder.iterdir()) if file.name.lower() == TABLE), None)
