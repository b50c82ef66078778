import json
import os
import pickle

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import save_file

from reidtools.config import load_config
from reidtools.datasets.captions import tokenize, trim
from reidtools.errors import ReIDError
from reidtools.models.model_file import StoredModel
from reidtools.registry import MODELS, build
from tests.helpers import TASKS


def batch_of(captions):
    count = len(captions)
    return {
        "image": torch.randint(256, (count, 32, 32, 3), dtype=torch.uint8),
        "text": torch.from_numpy(trim(tokenize(captions)[0])),
        "modality": torch.arange(count) % 2,
        "identity": torch.arange(count) // 2,
    }


def demo_model(task, **options):
    cfg = load_config(f"reidtools::demo/{task}.py", {"model.input_size": (32, 32), **options})
    return build(MODELS, cfg.model, num_classes=4, steps_per_epoch=3)


@pytest.mark.parametrize("task", TASKS)
def test_an_embedding_does_not_depend_on_its_batch(task, trained):
    model = StoredModel.read(trained(task) / "model.safetensors").build()
    batch = batch_of(["red", "a man in a long blue coat with a bag", "a woman"])
    together = model.val_step(batch)
    for row in range(3):
        alone = {name: column[row : row + 1] for name, column in batch.items()}
        alone["text"] = torch.from_numpy(trim(alone["text"].numpy()))
        for name, descriptor in model.val_step(alone).items():
            torch.testing.assert_close(descriptor[0], together[name][row], atol=1e-5, rtol=0)


def test_the_descriptors_product_is_the_weighted_mean_of_branch_cosines():
    model, batch = demo_model("text", **{"model.branches.local": 3}).eval(), batch_of(["a man", "a red coat"])
    image, text = model.encode("image", batch), model.encode("text", batch)
    cosine = {name: F.cosine_similarity(image[name], text[name]) for name in ("embedding", "local")}
    product = (model.embed("image", batch) * model.embed("text", batch)).sum(dim=1)
    torch.testing.assert_close(product, (cosine["embedding"] + 3 * cosine["local"]) / 4)


def test_one_word_captions_of_one_identity_stay_finite():
    model = demo_model("text")
    values = model(batch_of(["man", "red"]))
    values["loss"].backward()
    assert values["loss_background"] == 0
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters() if parameter.requires_grad)


def test_losses_are_weighted_and_run_in_fp32_under_autocast():
    model, seen = demo_model("rgbir", **{"model.losses.wrt.loss_weight": 0.25}), []
    model.losses.terms["wrt"].register_forward_hook(lambda *_: seen.append(torch.is_autocast_enabled("cpu")))
    with torch.autocast("cpu", torch.bfloat16):
        values = model(batch_of(["a"] * 4))
    assert seen == [False]
    torch.testing.assert_close(values["loss"], values["loss_identity"] + values["loss_cmcc"] + values["loss_wrt"] / 4)


def test_a_missing_feature_lists_those_on_offer():
    model = demo_model("rgbir", **{"model.losses.wrt.inputs": {"embedding": "tokens"}})
    with pytest.raises(ReIDError, match=r"'tokens'.*feature_map.*pooled.*stem"):
        model(batch_of(["a"] * 4))


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("save", [torch.save, lambda content, path: path.write_bytes(pickle.dumps(content, 2))])
def test_a_pickle_that_would_run_code_is_refused(save, tmp_path):
    save({"state_dict": Payload(tmp_path / "ran")}, tmp_path / "epoch_1.pth")
    with pytest.raises(ReIDError, match="could run code"):
        StoredModel.read(tmp_path / "epoch_1.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["model.safetensors", "epoch_2.pth"])
@pytest.mark.parametrize("length", [0, 20, -100])
def test_a_truncated_file_is_named(name, length, trained, tmp_path):
    (tmp_path / name).write_bytes((trained("vehicle") / name).read_bytes()[:length])
    with pytest.raises(ReIDError, match=name):
        StoredModel.read(tmp_path / name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda meta, state: state.pop("encoders.image.head.0.norm.weight"), "1 missing"),
        (lambda meta, state: meta.update(format_version=99), "upgrade reidtools"),
        (lambda meta, state: meta["model"]["encoders"]["image"]["head"].update(type="os.system"), "is registered"),
    ],
)
def test_a_model_file_is_loaded_strictly(change, message, trained, tmp_path):
    stored = StoredModel.read(trained("vehicle") / "model.safetensors")
    meta = {"format_version": 1, "model": stored.spec}
    change(meta, stored.state)
    save_file(stored.state, tmp_path / "model.safetensors", {"reidtools": json.dumps(meta)})
    with pytest.raises(ReIDError, match=message):
        StoredModel.read(tmp_path / "model.safetensors").build()
