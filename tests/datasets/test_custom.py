"""A user's tables and folders."""

import csv
import io

import numpy as np
import pytest

from reidtools.datasets.readers import CustomDataset
from reidtools.errors import ReIDError
from reidtools.structures import Modality, Split
from tests.helpers import write_table
from tests.trees import touch

HEADER = ["path", "identity", "camera", "modality", "caption", "split"]
ROWS = [
    ["a/1.jpg", "007", "1", "rgb", "a man, in red;\nhe walks", "train"],
    ["a/2.jpg", "7", "12", "ir", 'a "tall" woman', "train"],
    ["café/3.jpg", "NA", "1", "rgb", "une veste d'été très légère", "query"],
    ["a/4.jpg", "Müller", "01", "ir", "größer", "gallery"],
]


def text(header=HEADER, rows=ROWS, before=(), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n"} | dialect).writerows([*before, header, *rows])
    return stream.getvalue()


def changed(column, values):
    place = HEADER.index(column)
    return [[*row[:place], value, *row[place + 1 :]] for row, value in zip(ROWS, values, strict=True)]


def as_rows(records):
    columns = (
        records.path,
        records.identity_names[records.identity],
        records.camera_names[records.camera],
        [Modality(value).name.lower() for value in records.modality],
        records.caption,
        [Split(value).name.lower() for value in records.split],
    )
    return list(map(list, zip(*columns, strict=True)))


SAVED = {
    "clean": text().encode(),
    **{name: text().encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "semicolons": text(delimiter=";").encode(),
    "Excel's Unicode text": text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "CRLF": text(lineterminator="\r\n").encode(),
    "all quoted": text(quoting=csv.QUOTE_ALL).encode(),
    "empty rows": text(rows=[[], *ROWS[:2], [""] * 6, *ROWS[2:], [" "], []]).encode(),
    "title": text(before=[["Crops, March", "", ""], []]).encode(),
    "header case": text([" Path", "IDENTITY ", "Camera", "Modality", "Caption", " Split "]).encode(),
    "modality words": text(rows=changed("modality", ["Visible", "Thermal ", " RGB", "NIR"])).encode(),
    "split words": text(rows=changed("split", ["Train", " TRAINING", "Query", "gallery "])).encode(),
    "decomposed accents": text(rows=changed("identity", ["007", "7", "NA", "Mu\u0308ller"])).encode(),
    "extra columns": text(["", *HEADER, "note"], [[n, *row, "x"] for n, row in enumerate(ROWS)]).encode(),
    "backslashes": text(rows=changed("path", [row[0].replace("/", "\\") for row in ROWS])).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_spreadsheets_save_it_reads_as_the_clean_one(form, tmp_path):
    (tmp_path / "annotations.csv").write_bytes(SAVED[form])
    assert as_rows(CustomDataset(tmp_path).read()) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text(rows=changed("caption", ["a", " ", "b", "c"])), "line 3: the caption is empty"),
        (
            text(rows=changed("split", ["train", "train", "qeury", "test"])),
            "'qeury' is not a split. Did you mean 'query'",
        ),
        (text(["file", *HEADER[1:]]), "needs a header row"),
        (text([*HEADER[:2], "camera_id", *HEADER[3:]]), "is the column 'cameraid' the camera"),
        (text([*HEADER[:5], "Identity"]), "two columns are named 'identity'"),
        ("path,identity,caption\na.jpg,1,red, blue\n", "line 2: it has 4 cells"),
        ('path,identity,caption\na.jpg,1,"red\nb.jpg,2,blue\n', "line 3"),
        ("path,identity\n", "has no rows"),
    ],
)
def test_an_unclear_table_names_the_file_and_the_cause(content, message, tmp_path):
    (tmp_path / "annotations.csv").write_text(content)
    with pytest.raises(ReIDError, match=f"annotations.csv.*{message}"):
        CustomDataset(tmp_path).read()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Vaë Mébî-Leçbülâ", "utf-8"), ("José Peña", "cp1252"), ("Zoë", "cp1252"), ("一个穿红色外套的男人", "gbk")],
)
def test_a_single_name_outside_ascii_is_read_as_typed(name, encoding, tmp_path):
    (tmp_path / "annotations.csv").write_text(f"path,identity,split\na.jpg,{name},test\n", encoding)
    assert CustomDataset(tmp_path).read().identity_names.tolist() == [name]


def test_an_absolute_path_is_kept(tmp_path):
    write_table(tmp_path / "set", "path identity split", [(tmp_path / "a.jpg", "1", "test")])
    assert CustomDataset(tmp_path / "set").read().file(0) == tmp_path / "a.jpg"


@pytest.mark.parametrize(
    ("path", "identity", "split", "modality", "camera"),
    [
        ("007/a.JPG", "007", Split.TRAIN, Modality.RGB, None),
        ("Query/Zoë/a.webp", "Zoë", Split.QUERY, Modality.RGB, None),
        ("train/ir/NA/a.tif", "NA", Split.TRAIN, Modality.IR, None),
        ("gallery/7/thermal/a.png", "7", Split.GALLERY, Modality.IR, None),
        ("0002_c12s1_0001_01.jpg", "0002", Split.TRAIN, Modality.RGB, "12"),
        ("bounding_box_test/0002_c1s1_0001_01.jpg", "0002", Split.GALLERY, Modality.RGB, "1"),
    ],
)
def test_folders_and_names_give_the_labels(path, identity, split, modality, camera, tmp_path):
    folder = (tmp_path / path).parent
    touch(tmp_path, [path, "__MACOSX/007/a.jpg"])
    touch(folder, ["Thumbs.db", ".DS_Store", "._a.jpg", "notes.txt"])
    records = CustomDataset(tmp_path, test_share=0).read()
    assert (records.path.tolist(), records.identity_names.tolist()) == ([path], [identity])
    assert (records.split[0], records.modality[0]) == (split, modality)
    assert (None if records.camera is None else records.camera_names[records.camera[0]]) == camera


@pytest.mark.parametrize(
    ("paths", "message"),
    [(["a.jpg"], "Cannot tell the identity"), (["train/1/a.jpg", "2/a.jpg"], "gives no split"), ([], "no images")],
)
def test_unclear_folders_are_refused(paths, message, tmp_path):
    touch(tmp_path, paths)
    with pytest.raises(ReIDError, match=message):
        CustomDataset(tmp_path).read()


def held_out(records):
    return set(records.identity_names[records.identity[records.rows(Split.TEST)]])


def test_whole_identities_are_held_out_by_seed_whatever_the_row_order(tmp_path):
    rows = [(f"{n}.jpg", n % 20) for n in range(60)]
    records = CustomDataset(write_table(tmp_path, "path identity", rows)).read()
    assert (len(held_out(records)), len(records.rows(Split.TEST))) == (4, 12)
    assert held_out(CustomDataset(write_table(tmp_path, "path identity", rows[::-1])).read()) == held_out(records)
    assert held_out(CustomDataset(tmp_path, split_seed=1).read()) != held_out(records)


def test_with_no_cameras_a_query_ignores_only_itself(tmp_path):
    reader = CustomDataset(
        write_table(tmp_path, "path identity split", [(f"{n}.jpg", n // 2, "test") for n in range(4)])
    )
    (protocol,) = reader.protocols(reader.read(), with_text=False)
    assert protocol.rule == "market"
    assert len(np.unique(protocol.cameras)) == 4
