import cv2
import numpy as np
import pytest
import torch
from mmengine.fileio import load
from PIL import Image

from reidtools import ReIDError, ReIDInferencer, get_model, list_models
from reidtools.apis.folding import fold_batch_norm
from reidtools.engine.testing import TestJob
from reidtools.models import ReIDModel
from reidtools.structures import Modality, Split
from tests.helpers import ROOT, TASKS, small_config


@pytest.fixture(scope="module")
def model(trained):
    return ReIDInferencer(trained("rgbir") / "model.safetensors", precision="fp32")


@pytest.fixture
def path(synthetic):
    return synthetic("rgbir") / "images/000_rgb_0.png"


@pytest.mark.parametrize(("precision", "least_cosine"), [("fp32", 0.99999), ("bf16", 0.97)])
@pytest.mark.parametrize("task", TASKS)
def test_gives_the_embeddings_that_testing_scored(task, precision, least_cosine, synthetic, trained, tmp_path):
    file = trained(task) / "model.safetensors"
    job = TestJob.from_config(small_config(task, synthetic(task), tmp_path), file)
    job.run()
    records, model = job.scoring.data.records, ReIDInferencer(file, precision=precision)
    rows = records.rows(Split.TEST)
    results = {"image": model.embed(map(records.file, rows), [Modality(each).name for each in records.modality[rows]])}
    if task == "text":
        results["text"] = model.embed_text(records.caption[rows])
    for kind, vectors in results.items():
        assert vectors.dtype == np.float32
        assert (vectors * job.scoring.metric.embeddings.of(kind, rows).numpy()).sum(axis=1).min() > least_cosine


def test_every_form_of_an_image_gives_one_embedding(model, path):
    wanted, bgr = model.embed(path), cv2.imread(str(path))
    for form in (str(path), Image.open(path), bgr[..., ::-1], bgr[None, ..., ::-1], [Image.open(path).convert("RGBA")]):
        np.testing.assert_allclose(model.embed(form), wanted, atol=1e-6)
    np.testing.assert_allclose(model.embed(bgr, channel_order="bgr"), wanted, atol=1e-6)
    assert not np.allclose(model.embed(bgr), wanted, atol=1e-5)
    assert not np.allclose(model.embed(path, modality="thermal"), wanted, atol=1e-5)


def test_boxes_are_cut_from_a_frame_and_clipped_to_it(model, path):
    frame = np.asarray(Image.open(path))
    wanted = model.embed([frame[10:90, 5:40], frame[100:, :30]])
    np.testing.assert_allclose(model.embed_boxes(frame, torch.tensor([[5.2, 10, 40, 90], [-9, 100, 30, 500]])), wanted)
    assert model.embed_boxes(path, []).shape == (0, wanted.shape[1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, path: model.embed(np.zeros((8, 8, 3), np.float32)), "must be uint8"),
        (lambda model, path: model.embed([path, path], ["rgb"]), "2 images, but 1 modalities"),
        (lambda model, path: model.embed(path, "depth"), "not a modality"),
        (lambda model, path: model.embed([path, "gone.jpg"]), "gone.jpg does not exist"),
        (lambda model, path: model.embed_boxes(path, [[30, 30, 10, 20]]), "Box 0"),
        (lambda model, path: model.embed_text("a man"), "no text encoder"),
    ],
)
def test_bad_input_names_its_cause(call, message, model, path):
    with pytest.raises(ReIDError, match=message):
        call(model, path)


@pytest.mark.parametrize(("name", "left"), [("resnet18", 0), ("mobilenetv3_small_050", 0), ("resnetv2_50", 49)])
@torch.no_grad()
def test_folding_keeps_the_embedding_and_leaves_what_it_cannot_fold(name, left):
    encoder = dict(backbone=dict(type="TimmBackbone", name=name), neck=dict(type="AveragePooling"))
    model, batch = ReIDModel({"image": encoder}, (32, 32)), {"image": torch.randint(256, (4, 32, 32, 3)).byte()}
    for parameter in model.parameters():
        parameter.add_(0.01 * torch.randn_like(parameter))
    model.embed("image", batch)  # moves the running statistics
    wanted = model.eval().embed("image", batch)
    fold_batch_norm(model)
    torch.testing.assert_close(model.embed("image", batch), wanted, atol=1e-4, rtol=0)
    assert sum(isinstance(module, torch.nn.BatchNorm2d) for module in model.modules()) <= left


def test_the_model_index_lists_every_shipped_config():
    imported = [entry for file in load(ROOT / "model-index.yml")["Import"] for entry in load(ROOT / file)["Models"]]
    shipped = {path for path in ROOT.glob("configs/[!_]*/*.py") if path.parent.name != "demo"}
    assert {ROOT / entry["Config"] for entry in imported} == shipped
    assert list_models() == sorted(entry["Name"] for entry in imported)
    assert list_models("*_r18") == ["image_r18", "market_r18", "rgbir_r18"]


def test_get_model_builds_by_name():
    assert get_model("image_r18").embed("image", {"image": torch.zeros(2, 64, 64, 3).byte()}).shape == (2, 512)
    with pytest.raises(ReIDError, match="Did you mean 'image_r18'"):
        get_model("image_r19")
