"""`annotations.csv`, as spreadsheets really save it."""

import csv
import io
import re
from array import array
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

from charset_normalizer import from_bytes

from reidtools.datasets.readers.vocabulary import MODALITIES, SPLITS, fold
from reidtools.errors import ReIDError, suggest

REQUIRED = ("path", "identity")
COLUMNS = (*REQUIRED, "camera", "modality", "caption", "split")
# What spreadsheets save. Latin code pages cannot be told apart by a few accents, so Western Europe's stands alone.
ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1251", "gb18030", "cp932", "cp949", "cp950"]
DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 50
PROBLEMS_SHOWN = 50


def read_table(file: Path, labelled: bool = True) -> dict[str, list[Any]]:
    """The known columns by name, with splits and modalities as their enums. A wholly empty column is left out.

    With `labelled=False`, as for a gallery, identities may be missing.
    """
    required = REQUIRED if labelled else REQUIRED[:1]
    stream = io.StringIO(_read_text(file), newline="")
    header_line, header, delimiter = _find_header(file, stream, required)
    columns, lines = _read_rows(file, csv.reader(stream, delimiter=delimiter, strict=True), header, header_line)
    columns = {name: cells for name, cells in columns.items() if name in required or any(cells)}
    problems = [
        (line, f"the {name} is empty")
        for name, cells in columns.items()
        if not all(cells) and (labelled or name not in ("identity", "caption"))
        for line, cell in zip(lines, cells, strict=True)
        if not cell
    ]
    vocabularies: dict[str, Mapping[str, int]] = {"split": SPLITS, "modality": MODALITIES}
    for name in vocabularies.keys() & columns.keys():
        meaning = {cell: vocabularies[name].get(fold(cell)) for cell in set(columns[name])}
        for cell in [cell for cell, value in meaning.items() if cell and value is None][:PROBLEMS_SHOWN]:
            hint = suggest(cell, {value.name.lower() for value in vocabularies[name].values()})  # type: ignore[attr-defined]
            problems.append((lines[columns[name].index(cell)], f"'{cell}' is not a {name}. {hint}"))
        columns[name] = list(map(meaning.__getitem__, columns[name]))
    if problems:
        shown = [f"{file}, line {line}: {problem}" for line, problem in sorted(problems)[:PROBLEMS_SHOWN]]
        raise ReIDError("\n".join(shown + [f"and {len(problems) - len(shown)} more"] * (len(problems) > len(shown))))
    columns["path"] = [path.replace("\\", "/").removeprefix("./") for path in columns["path"]]
    for name in columns.keys() & {"identity", "camera"}:  # an accent may be typed as one character or as two
        columns[name] = [normalize("NFC", cell) for cell in columns[name]]
    return columns


def _read_text(file: Path) -> str:
    try:
        return file.read_bytes().decode("utf-8-sig")  # a detector would take some valid UTF-8 for a code page
    except UnicodeDecodeError:
        if (decoded := from_bytes(file.read_bytes(), cp_isolation=ENCODINGS).best()) is None:
            raise ReIDError(f"{file} is not a text file. Save it as CSV in UTF-8.") from None
        return str(decoded)


def _find_header(file: Path, stream: io.StringIO, required: tuple[str, ...]) -> tuple[int, list[str], str]:
    """(line number, folded names, delimiter) of the first line that names the required columns."""
    for number, line in enumerate(islice(stream, HEADER_WITHIN_LINES), 1):
        # The delimiter is the one that parts the names, which is surer than guessing it from the data.
        for delimiter in DELIMITERS:
            header = [fold(cell) for cell in next(csv.reader([line[:100_000]], delimiter=delimiter), [])]
            if set(required) <= set(header):
                for name in COLUMNS:
                    if header.count(name) > 1:
                        raise ReIDError(f"{file}, line {number}: two columns are named '{name}'.")
                _refuse_near_misses(file, number, header)
                return number, header, delimiter
    start = stream.getvalue()[:200].strip().partition("\n")[0].strip()
    raise ReIDError(f"{file} needs a header row with {' and '.join(map(repr, required))}. It begins: {start!r}")


def _refuse_near_misses(file: Path, line: int, header: list[str]) -> None:
    """A column such as `camera_id` would be passed over as an extra one, and the protocol would change unseen."""
    for name in set(COLUMNS) - set(header):
        for cell in header:
            if re.fullmatch(rf"({name}|{name[:3]}(?<=cam))(s|id|no|name|number)?", cell):
                raise ReIDError(f"{file}, line {line}: is the column '{cell}' the {name}? Name it '{name}' if so.")


def _read_rows(file: Path, reader: Any, header: list[str], header_line: int) -> tuple[dict[str, list[Any]], array]:
    """The cells of the known columns, and the line on which each row ends."""
    columns: dict[str, list[Any]] = {name: [] for name in COLUMNS if name in header}
    targets = [(header.index(name), cells.append) for name, cells in columns.items()]
    width = max(place for place, name in enumerate(header) if name) + 1
    lines, path_place = array("q"), header.index("path")
    try:
        for row in reader:
            if len(row) != width:
                if "".join(row[len(header) :]).strip():
                    raise csv.Error(f"it has {len(row)} cells and the header {len(header)}; quote a cell with a comma")
                row += [""] * (width - len(row))
            if len(row[path_place]) < 8 and (not "".join(row).strip() or list(map(fold, row)) == header):
                continue  # an empty row, or the header again where two tables were joined
            for place, append in targets:
                append(row[place].strip())
            lines.append(header_line + reader.line_num)
    except csv.Error as error:
        raise ReIDError(f"{file}, line {header_line + reader.line_num}: {error}.") from error
    return columns, lines
