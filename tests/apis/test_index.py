import csv
import io
import json
import shutil

import numpy as np
import pytest

from reidtools import GalleryIndex, ReIDError, ReIDInferencer, find_items
from reidtools.apis.nearest import Shortlist, exact_nearest
from reidtools.cli import main
from tests.helpers import write_image, write_table


@pytest.fixture
def command(trained, capsys):
    """Runs a command with a task's model, and returns what it printed."""

    def run(name, *arguments, task="rgbir"):
        model = trained(task) / "model.safetensors"
        capsys.readouterr()
        main(list(map(str, [name, model, *arguments, "--precision", "fp32"])))
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def model(trained):
    return ReIDInferencer(trained("rgbir") / "model.safetensors", precision="fp32")


def test_embed_writes_arrays_that_load_without_pickle(command, model, synthetic, tmp_path):
    command("embed", synthetic("rgbir"), "--split", "test", "--out", tmp_path / "out.npz")
    stored = np.load(tmp_path / "out.npz", allow_pickle=False)
    assert (stored["identity"][-1], len(stored["path"])) == ("006", 56)
    np.testing.assert_allclose(stored["embedding"][-1:], model.embed(stored["path"][-1], "ir"), atol=1e-5)


def test_an_index_is_added_to_and_embeds_only_what_is_new_or_changed(command, synthetic, tmp_path):
    gallery, index = tmp_path / "gallery", tmp_path / "people.index"
    first, _ = write_image(gallery / "ann/1.png"), write_image(gallery / "loose.png")
    assert "Embedded 2 images" in command("index", gallery, "--out", index)
    shutil.copy(synthetic("rgbir") / "images/000_rgb_0.png", first)
    infrared = write_image(gallery / "bob/ir/1.png")
    assert f"Embedded 2 images; {index} holds 3" in command("index", gallery, "--out", index)

    for query, modality, identity in ((first, "rgb", "ann"), (infrared, "ir", "bob")):
        (result,) = json.loads(command("search", index, "--modality", modality, query, "--format", "json"))
        assert result["matches"][0] == {"path": str(query), "score": pytest.approx(1, abs=1e-5), "identity": identity}
        assert len(result["matches"]) == 3
    assert "no match" in command("search", index, first, "--threshold", 1.1)
    with pytest.raises(SystemExit, match="another model"):
        command("search", index, first, task="vehicle")


def test_a_failed_addition_loses_nothing(command, tmp_path):
    command("index", write_image(tmp_path / "a.png"), "--out", index := tmp_path / "i.index")
    before = index.read_bytes()
    (tmp_path / "b.png").write_bytes(b"not an image")
    with pytest.raises(SystemExit, match=r"b\.png"):
        command("index", tmp_path, "--out", index)
    assert index.read_bytes() == before


def test_a_file_that_is_no_index_is_not_overwritten(command, trained, tmp_path):
    other = shutil.copy(trained("rgbir") / "model.safetensors", tmp_path)
    with pytest.raises(SystemExit, match="not a reidtools index"):
        command("index", write_image(tmp_path / "a.png"), "--out", other)


def test_names_and_sentences_stay_text_in_csv_and_tables(command, tmp_path):
    write_table(tmp_path, "path identity", [(write_image(tmp_path / "a.png").name, "=1+1")])
    command("index", tmp_path, "--out", index := tmp_path / "i.index", task="text")
    output = command("search", index, "--text", "@SUM(1), red", "--format", "csv", task="text")
    (row,) = csv.DictReader(io.StringIO(output))
    assert (row["query"], row["identity"]) == ("'@SUM(1), red", "'=1+1")
    assert "[bold]red[/] :smile:" in command("search", index, "--text", "[bold]red[/] :smile:", task="text")


def test_the_threshold_rejects_strangers_at_its_rate_and_follows_the_gallery(model, synthetic, tmp_path):
    items = [item for item in find_items([synthetic("rgbir")]) if item.modality == "rgb"]
    strangers, index = items[:40], GalleryIndex(model)
    index.add(items[40:44])
    index.calibrate(strangers, false_match_rate=0.1)
    lower = index.thresholds["rgb"]
    index.save(tmp_path / "i.index")
    index = GalleryIndex.load(tmp_path / "i.index", model)
    index.add(items[44:])

    assert index.thresholds["rgb"] > lower
    assert sum(map(bool, index.search([item.path for item in strangers]))) in (3, 4)  # one lies on the threshold
    assert index.search([items[-1].path])[0][0].identity == items[-1].identity
    with pytest.raises(ReIDError, match="not calibrated for ir"):
        index.search([items[0].path], "ir")
    with pytest.raises(ReIDError, match="needs 99 probes"):
        index.calibrate(strangers, 0.01)


def test_a_probe_that_the_gallery_knows_is_scored_against_the_others(model, synthetic):
    items, index = find_items([synthetic("vehicle")]), GalleryIndex(model)
    index.add(items)
    index.calibrate(items, 0.1)
    names = np.array([item.identity for item in items])
    best = np.where(names[:, None] == names, -1, index.vectors @ index.vectors.T).max(axis=1)
    assert index.thresholds["rgb"] == pytest.approx(np.sort(best)[-9], abs=1e-5)


def test_the_shortlist_finds_what_exact_search_finds_and_survives_saving(model, synthetic, tmp_path):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(5050, 64)).astype(np.float32)
    queries, gallery = np.split(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), [50])
    cosines, rows = exact_nearest(queries, gallery, 10)
    assert rows.tolist() == np.argsort(-queries @ gallery.T)[:, :10].tolist()
    found_cosines, found = Shortlist.from_bytes(Shortlist.build(gallery).to_bytes()).nearest(queries, gallery, 10)
    assert np.mean([len(set(one) & set(other)) for one, other in zip(rows, found, strict=True)]) >= 9.5
    np.testing.assert_allclose(found_cosines[found == rows], cosines[found == rows], atol=1e-6)

    index, items = GalleryIndex(model), find_items([synthetic("vehicle")])
    index.add(items[:5])
    index.make_approximate()
    index.add(items)
    index.save(tmp_path / "i.index")
    assert GalleryIndex.load(tmp_path / "i.index", model).shortlist.codes.ntotal == len(items)
