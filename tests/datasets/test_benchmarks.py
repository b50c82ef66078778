import json
import shutil
from itertools import product

import numpy as np
import pytest
import torch

from reidtools import ReIDError, evaluate
from reidtools.datasets import readers
from reidtools.datasets.checks import shared_identities
from reidtools.evaluation.metric import ReIDMetric, trial_labels
from reidtools.structures import Split
from tests import trees
from tests.helpers import shared
from tests.trees import touch, write_lines


def read(reader, with_text=False):
    records = reader.read()
    assert not list(shared_identities(records))
    return records, {protocol.name: protocol for protocol in reader.protocols(records, with_text)}


def sizes(protocol):
    return len(protocol.trials), *{(len(trial.query), len(trial.gallery)) for trial in protocol.trials}


@pytest.fixture(scope="module")
def sysu(tmp_path_factory):
    root = trees.full_sysu(tmp_path_factory.mktemp("sysu"), shared("sysu_split"))
    shutil.copy(shared("sysu_split") / "rand_perm_cam.mat", root / "exp")
    reader = readers.SYSUMM01(root)
    return reader, *read(reader)


@pytest.mark.parametrize("draw", ["seeded", "official"])
def test_sysu_has_its_published_counts(sysu, draw):
    reader, records, protocols = sysu
    assert list(reader.counts(records).values())[:4] == [395, 22258, 11909, 96]
    assert reader.notes(records) == []
    for name, gallery in {"all-single": 301, "all-multi": 3010, "indoor-single": 112, "indoor-multi": 1120}.items():
        assert sizes(protocols[f"{draw}-{name}"]) == (10, (3803, gallery))
    indoor = protocols[f"{draw}-indoor-single"]
    labels = trial_labels(records, indoor, indoor.trials[0])
    assert evaluate(torch.randn(3803, 4), torch.randn(112, 4), *labels)["queries"] == 2208


def test_sysu_seeded_galleries_equal_agws(sysu):
    _, records, protocols = sysu
    for case, wanted in json.loads(shared("reference/expected.json").read_text())["sysu_seeded_galleries"].items():
        search, trial = case.split(", trial ")
        paths = records.path[protocols[f"seeded-{search}-single"].trials[int(trial)].gallery].tolist()
        assert {"images": len(paths), "first": paths[:3], "last": paths[-1]} == wanted


def test_scores_name_their_protocol_and_give_the_spread_over_trials(sysu):
    _, records, protocols = sysu
    chosen, vectors = (
        [protocols["seeded-indoor-single"], protocols["official-all-single"]],
        torch.randn(len(records), 4),
    )
    metric, rows = ReIDMetric(records, chosen), torch.randperm(len(records))
    metric.process({"row": rows}, {"image": vectors[rows]})
    scores = metric.evaluate()
    assert scores["protocol"] == "seeded-indoor-single (sysu rule)"
    each = [
        evaluate(vectors[t.query], vectors[t.gallery], *trial_labels(records, chosen[1], t)) for t in chosen[1].trials
    ]
    assert scores["official-all-single/mAP"] == pytest.approx(np.mean([trial["mAP"] for trial in each]))
    assert scores["official-all-single/mAP-std"] == pytest.approx(np.std([trial["mAP"] for trial in each], ddof=1))


def test_regdb_scores_both_directions_of_one_trial(tmp_path):
    records, protocols = read(readers.RegDB(trees.regdb(tmp_path), trial=2))
    assert {name: each.rule for name, each in protocols.items()} == {"ir-to-rgb": "plain", "rgb-to-ir": "plain"}
    assert set(records.identity_names[records.identity[records.rows(Split.TEST)]][:4]) == {"2", "3"}


def test_llcm_draws_one_image_for_each_identity_and_camera(tmp_path):
    write_lines(tmp_path / "idx/test_id.txt", ["0,7"])
    for kind, count in (("vis", 3), ("nir", 2)):
        write_lines(tmp_path / f"idx/train_{kind}.txt", [f"{kind}/0003/0003_c04_s1_f1_{kind}.jpg 0"])
        touch(tmp_path, (f"test_{kind}/cam{c}/{i:04d}/{n}.jpg" for c, i, n in product((1, 9), (0, 7), range(count))))
    _, protocols = read(readers.LLCM(tmp_path))
    assert [(each.rule, sizes(each)) for each in protocols.values()] == [
        ("llcm", (10, (8, 4))),
        ("llcm", (10, (12, 4))),
    ]


def test_market_drops_junk_and_keeps_distractors(tmp_path):
    gallery = ["-1_c1s1_1.jpg", "0000_c2s1_1.jpg", "0001_c2s1_1.jpg.jpg", "Thumbs.db"]
    touch(tmp_path, ["bounding_box_train/0002_c1s1_1.jpg", "query/0001_c1s1_1.jpg"])
    touch(tmp_path, (f"bounding_box_test/{name}" for name in gallery))
    reader = readers.Market1501(tmp_path)
    records, protocols = read(reader)
    assert [(each.rule, sizes(each)) for each in protocols.values()] == [("market", (1, (1, 2)))]
    assert "has 2 gallery images here, but officially 15,913" in reader.notes(records)[-1]


def test_veri_reads_three_digit_cameras(tmp_path):
    touch(tmp_path, ["image_train/0001_c001_1_0.jpg", "image_query/0002_c012_1_0.jpg", "image_test/0002_c002_1_0.jpg"])
    assert read(readers.VeRi776(tmp_path))[0].camera.tolist() == [1, 12, 2]


@pytest.mark.parametrize("folders", [("train", "test"), ("mask_train_v2", "mask_test_v2")])
def test_msmt_keeps_equal_numbers_in_train_and_test_apart(folders, tmp_path):
    touch(tmp_path, (f"{folder}/0000/x.jpg" for folder in folders))
    for camera, name in enumerate(("train", "val", "query", "gallery"), 9):
        write_lines(tmp_path / f"list_{name}.txt", [f"0000/0000_000_{camera:02d}_0303morning_0015_0.jpg 0"])
    records, _ = read(readers.MSMT17(tmp_path))
    assert records.camera.tolist() == [9, 10, 11, 12]
    assert [path.split("/")[0] for path in records.path] == [folders[0]] * 2 + [folders[1]] * 2
    assert len(records.rows(Split.TRAIN)) == 2


def test_vehicle_id_draws_one_gallery_image_for_each_identity(tmp_path):
    touch(tmp_path, ["image/0.jpg"])
    write_lines(tmp_path / "train_test_split/train_list.txt", ["t 99"])
    for size, identities in ((800, 2), (1600, 3), (2400, 4)):
        write_lines(
            tmp_path / f"train_test_split/test_list_{size}.txt", (f"{n} {n // 5}" for n in range(5 * identities))
        )
    records, protocols = read(readers.VehicleID(tmp_path))
    assert [sizes(each) for each in protocols.values()] == [(10, (8, 2)), (10, (12, 3)), (10, (16, 4))]
    assert len(records) == 21, "an image in several test sets is embedded once"
    galleries = [trial.gallery for trial in protocols["test-2400"].trials]
    assert all(len(set(records.identity[gallery])) == 4 for gallery in galleries)
    assert len(set(map(tuple, galleries))) > 5


@pytest.mark.parametrize("release", [1, 2])
def test_veri_wild_reads_either_release(release, tmp_path):
    touch(tmp_path, ["images/00001/1.jpg"])
    images = {"00001/1": 7, "00002/2": 8, "00002/3": 170}
    names = ("train_list", "test_3000_query", "test_3000")
    if release == 2:
        names = ("train_list_start0", "test_3000_id_query", "test_3000_id")
    for name, (image, camera) in zip(names, images.items(), strict=True):
        write_lines(tmp_path / f"train_test_split/{name}.txt", [image if release == 1 else f"{image}.jpg 0 {camera}"])
    write_lines(
        tmp_path / "train_test_split/vehicle_info.txt", ["id/image;Camera", *(f"{i};{c};x" for i, c in images.items())]
    )
    records, protocols = read(readers.VERIWild(tmp_path, sizes=(3000,)))
    assert dict(zip(records.path, records.camera, strict=True)) == {f"images/{i}.jpg": c for i, c in images.items()}
    assert sizes(protocols["test-3000"]) == (1, (1, 1))


@pytest.mark.parametrize(
    ("reader", "file", "key"),
    [
        (readers.CUHKPEDES, "reid_raw.json", "file_path"),
        (readers.ICFGPEDES, "ICFG_PEDES.json", "file_path"),
        (readers.RSTPReid, "data_captions.json", "img_path"),
    ],
)
def test_every_caption_queries_every_image(reader, file, key, tmp_path):
    touch(tmp_path, ["imgs/1.jpg"])
    splits = ["train", "val", "test", "test"]
    entries = [
        {"split": split, "id": n, key: f"{n}.jpg", "captions": ["a", "b", "c"][:n]} for n, split in enumerate(splits, 1)
    ]
    (tmp_path / file).write_text(json.dumps(entries))
    assert sizes(read(reader(tmp_path), with_text=True)[1]["text-to-image"]) == (1, (6, 2))
    entries[1]["captions"] = ["a", " "]
    (tmp_path / file).write_text(json.dumps(entries))
    with pytest.raises(ReIDError, match=r"record 2 \(2.jpg\): a caption is empty"):
        reader(tmp_path).read()


@pytest.mark.parametrize(
    "name", ["Market1501", "VeRi776", "MSMT17", "VehicleID", "VERIWild", "SYSUMM01", "RegDB", "LLCM", "CUHKPEDES"]
)
def test_a_missing_benchmark_gets_its_layout_and_its_owners_page(name, tmp_path):
    reader = getattr(readers, name)(tmp_path / "absent")
    with pytest.raises(ReIDError) as error:
        reader.read()
    assert reader.layout in str(error.value)
    assert reader.homepage in str(error.value)


def test_joined_sets_keep_identities_apart(synthetic):
    parts = [dict(type="CustomDataset", data_root=synthetic(task)) for task in ("vehicle", "text")]
    records = readers.JoinedDataset(parts).read()
    assert (len(records), len(records.identity_names)) == (128, 32)
    assert all(records.file(row).is_file() for row in range(len(records)))
