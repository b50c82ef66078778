import json

import numpy as np
import onnx
import pytest

from reidtools import GalleryIndex, ReIDError, ReIDInferencer, find_items
from reidtools.apis import export as exporting
from reidtools.apis.export import export
from reidtools.cli import main
from reidtools.config import load_config
from reidtools.engine.training import train
from tests.helpers import ROOT, TASKS, shrink


@pytest.mark.parametrize("task", TASKS)
def test_an_exported_file_alone_gives_pytorchs_embeddings(task, synthetic, trained, tmp_path):
    source, out = trained(task) / "model.safetensors", tmp_path / "model.onnx"
    main(["export", str(source), str(out)])
    models = ReIDInferencer(source, precision="fp32"), ReIDInferencer(out, batch_size=5)
    paths, _, modalities, captions = zip(*find_items([synthetic(task)])[:11], strict=True)
    np.testing.assert_allclose(*(model.embed(paths, modalities) for model in models), atol=1e-4)
    if task == "text":
        np.testing.assert_allclose(*(model.embed_text([*captions, "red " * 75]) for model in models), atol=1e-4)
    assert models[0].backend.fingerprint == models[1].backend.fingerprint
    meta = json.loads(onnx.load(out).metadata_props[0].value)
    assert (meta["input_size"], "modality" in meta["encoders"]["image"]) == ([32, 32], task == "rgbir")
    assert str(ROOT).encode() not in out.read_bytes()


@pytest.mark.parametrize("task", ["rgbir", "text"])
def test_int8_reports_its_cost_and_gets_an_index_of_its_own(task, synthetic, trained, tmp_path):
    source, out = trained(task) / "model.safetensors", tmp_path / "model.onnx"
    report = export(source, out, synthetic(task), int8=True)
    assert 0.9 < report["mean cosine, int8"] < 1 - 1e-7
    assert report["mAP, int8"] == pytest.approx(report["mAP, fp32"], abs=10)
    assert "QuantizeLinear" in {node.op_type for node in onnx.load(out).graph.node}
    GalleryIndex(ReIDInferencer(source)).save(tmp_path / "i.index")
    with pytest.raises(ReIDError, match="another model"):
        GalleryIndex.load(tmp_path / "i.index", ReIDInferencer(out))


def test_an_export_that_differs_is_not_written(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "fold_batch_norm", lambda model: model.encoders["image"].normaliser.shift.add_(3))
    with pytest.raises(ReIDError, match="does not match PyTorch"):
        export(trained("vehicle") / "model.safetensors", tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["fast/market_r18.py", "custom/image_dinov2.py"])
def test_stripes_and_padded_vits_export(name, synthetic, tmp_path):
    train(shrink(load_config(f"reidtools::{name}", {"work_dir": str(tmp_path)}), synthetic), validate=False)
    assert export(tmp_path / "model.safetensors", tmp_path / "model.onnx")["lowest cosine, fp32"] > 0.9999
