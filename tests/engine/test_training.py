import json
import resource
import shutil
import signal

import pytest
import torch
from mmengine.hooks import Hook

from reidtools.engine.precision import Precision
from reidtools.engine.testing import TestJob
from reidtools.engine.training import TrainingJob, train
from reidtools.engine.work_dir import checkpoints, exclusive
from reidtools.errors import ReIDError
from reidtools.models.model_file import StoredModel
from reidtools.registry import HOOKS, MODELS
from tests import trees
from tests.helpers import TASKS, assert_same_weights, small_config, write_image, write_table


@MODELS.register_module(force=True)
class BreaksAfter(torch.nn.Module):
    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def forward(self, embedding):
        self.steps -= 1
        return embedding.mean() * (0 if self.steps >= 0 else torch.nan)


@HOOKS.register_module(force=True)
class StopAtEpoch2(Hook):
    def before_train_epoch(self, runner):
        if runner.epoch == 1:
            raise KeyboardInterrupt


def score(cfg, checkpoint):
    return TestJob.from_config(cfg, checkpoint).run()


@pytest.fixture
def config(synthetic, tmp_path):
    return lambda options=None, task="vehicle": small_config(task, synthetic(task), tmp_path / "run", options)


@pytest.fixture
def finished(trained, tmp_path):
    """A copy of a finished run, in the folder that `config` names."""
    return shutil.copytree(trained("vehicle"), tmp_path / "run")


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", ["model.safetensors", "epoch_2.pth"])
def test_testing_a_saved_file_repeats_the_runs_scores(task, name, config, trained):
    scores = score(config(task=task), trained(task) / name)
    assert scores == json.loads((trained(task) / "metrics.json").read_text())
    assert scores.keys() >= {"Rank-1", "Rank-5", "Rank-10", "Rank-20", "mAP", "mINP", "protocol"}


def test_post_processed_scores_stand_beside_the_plain_ones(config, trained):
    cfg = config({"tta": True, "test_evaluator.rerank": True, "test_evaluator.query_expansion": True})
    scores = score(cfg, trained("vehicle") / "model.safetensors")
    assert scores.items() >= json.loads((trained("vehicle") / "metrics.json").read_text()).items()
    assert len({scores[f"{prefix}mAP"] for prefix in ("", "tta/", "rerank/", "expansion/")}) == 4


def test_a_run_records_itself(trained):
    run = json.loads((trained("vehicle") / "run.json").read_text())
    assert (run["seed"], run["data"]["train"]["identities"], run["versions"]["torch"][:3]) == (
        0,
        16,
        torch.__version__[:3],
    )
    assert "GroupNet" in (trained("vehicle") / "config.py").read_text()
    log = next(trained("vehicle").glob("*/*.log")).read_text()
    assert f"Training in {run['precision']}" in log
    assert "eta:" in log
    assert "weight_metric" in log


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA kernels are not deterministic")
@pytest.mark.parametrize("task", TASKS)
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(task, config, trained, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(config({"custom_hooks": [dict(type="StopAtEpoch2")]}, task))
    train(config(task=task), resume=True)
    assert_same_weights(tmp_path / "run", trained(task))
    states = [torch.load(folder / "epoch_2.pth", weights_only=True) for folder in (tmp_path / "run", trained(task))]
    torch.testing.assert_close(*(each["state_dict"] for each in states), rtol=0, atol=0)


def test_a_finished_run_can_be_extended(config, finished):
    train(config({"train_cfg.max_epochs": 3}), resume=True)
    assert [path.name for path in checkpoints(finished)] == ["epoch_2.pth", "epoch_3.pth"]


@pytest.mark.parametrize("resume", [False, "epoch_1.pth"])
def test_a_new_run_does_not_overwrite_another(resume, config, finished):
    with pytest.raises(ReIDError, match="already holds the results"):
        train(config(), resume and str(finished / resume))


def test_two_runs_cannot_share_a_folder(config, tmp_path):
    with exclusive(tmp_path / "run"), pytest.raises(ReIDError, match="Another run is writing"):
        train(config())


def test_resume_with_nothing_to_resume_says_so(config):
    with pytest.raises(ReIDError, match="nothing to resume"):
        train(config(), resume=True)


@pytest.mark.parametrize(
    "change",
    [{"model.encoders.image.backbone.last_stride": 2}, {"model.balancer.rule": "malw"}, {"randomness.seed": 1}],
)
def test_resume_with_another_model_names_the_difference(change, config, finished):
    with pytest.raises(ReIDError, match=f"another run: its {next(iter(change))} is"):
        train(config(change), resume=True)


def test_resume_on_other_data_is_refused(synthetic, finished):
    with pytest.raises(ReIDError, match="other data"):
        train(small_config("vehicle", synthetic("text"), finished), resume=True)


def test_a_non_finite_loss_is_named_and_the_last_good_checkpoint_kept(config, tmp_path):
    with pytest.raises(ReIDError, match=r"loss_odd is not finite at step 2 of epoch 2.*epoch_1\.pth"):
        train(config({"model.losses.odd": dict(type="BreaksAfter", steps=5)}))
    (kept,) = checkpoints(tmp_path / "run")
    assert all(value.isfinite().all() for value in StoredModel.read(kept).state.values())


def test_a_write_that_fails_halfway_leaves_the_previous_checkpoints(config, finished):
    before, limits = (
        {path: path.read_bytes() for path in checkpoints(finished)},
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, limits[1]))
    try:
        with pytest.raises(ReIDError, match=r"Cannot write .*epoch_3\.pth"):
            train(config({"train_cfg.max_epochs": 3}), resume=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in finished.glob("*epoch*")} == before


def test_fine_tuning_starts_from_the_named_model(config, trained, tmp_path):
    source = trained("vehicle") / "model.safetensors"
    train(config({"load_from": str(source), "optim_wrapper.optimizer.lr": 0.0}), validate=False)
    name = "encoders.image.backbone.net.layer4.0.conv2.weight"
    assert torch.equal(*(StoredModel.read(path).state[name] for path in (source, tmp_path / "run/model.safetensors")))
    assert not (tmp_path / "run/metrics.json").exists()


def test_another_configs_model_is_not_scored(config, trained):
    with pytest.raises(ReIDError, match="is another model"):
        score(config(), trained("rgbir") / "model.safetensors")


@pytest.mark.parametrize(
    "options",
    [
        {"precision": "fp16", "optim_wrapper.clip_grad": dict(max_norm=1.0)},
        {"precision": "fp32", "model.encoders.image.backbone.grad_checkpointing": True},
        {"precision": "bf16", "compile": dict(backend="eager"), "optim_wrapper.accumulative_counts": 2},
        {"custom_hooks": [dict(type="EMAHook", momentum=0.5)], "tuning_share": 0.2},
    ],
    ids=str,
)
def test_options_train_and_give_a_model_that_tests_alike(options, config, tmp_path):
    cfg = config(options | {"train_cfg.max_epochs": 1})
    assert train(cfg) == score(cfg, tmp_path / "run/model.safetensors")


def test_tensorboard_works_from_the_config(config, tmp_path):
    train(config({"visualizer.vis_backends.0.type": "TensorboardVisBackend"}), validate=False)
    assert b"loss_metric" in next(tmp_path.glob("run/*/vis_data/events.*")).read_bytes()


@pytest.mark.parametrize(("native", "wanted"), [(True, "bf16"), (False, "fp32")])
def test_a_cpu_gets_bf16_only_if_it_is_native(native, wanted, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert Precision.choose("auto", torch.device("cpu")).name == wanted


def uneven_set(root, split=None):
    """Folders for 15 identities of 1 to 30 images."""
    counts = [1, 1, 1, 30, *range(2, 13)]
    rows = [(write_image(root / f"{name}/{n}.png"), name) for name, count in enumerate(counts) for n in range(count)]
    return write_table(root, "path identity split", [(*row, split(*row)) for row in rows]) if split else root


def test_folders_with_no_split_and_no_cameras_train_and_save_their_split(tmp_path):
    cfg = small_config("vehicle", uneven_set(tmp_path / "data"), tmp_path / "run")
    scores = train(cfg)
    assert len(json.loads((tmp_path / "run/split.json").read_text())["test"]) == 3
    assert scores["protocol"].startswith("each-to-rest-no-cameras")
    cfg.train_dataloader.dataset.split_seed = 1
    with pytest.raises(ReIDError, match="would be a leak"):
        score(cfg, tmp_path / "run/model.safetensors")
    cfg.train_dataloader.dataset.split_file = str(tmp_path / "run/split.json")
    assert score(cfg, tmp_path / "run/model.safetensors") == scores


def test_an_identity_in_train_and_test_is_refused_unless_the_set_is_closed(tmp_path):
    root = uneven_set(tmp_path / "data", lambda path, _: "test" if path.stem in "12" else "train")
    with pytest.raises(ReIDError, match="in both train and test"):
        train(small_config("vehicle", root, tmp_path / "run"))
    assert not (tmp_path / "run").exists()
    assert TrainingJob(
        small_config("vehicle", root, tmp_path / "run", {"train_dataloader.dataset.closed_set": True})
    ).test


def test_a_copy_of_a_training_image_in_the_test_set_is_refused(tmp_path):
    root = uneven_set(tmp_path / "data", lambda _, name: "test" if name > 11 else "train")
    shutil.copy(root / "3/0.png", root / "14/0.png")
    with pytest.raises(ReIDError, match=r"3/0\.png \(its copy is .*14/0\.png\) is in both train and test"):
        train(small_config("vehicle", root, tmp_path / "run"))


def test_val_rows_are_scored_during_training(tmp_path):
    root = uneven_set(tmp_path / "data", lambda _, name: "test" if name > 12 else "val" if name > 10 else "train")
    train(small_config("vehicle", root, tmp_path / "run"))
    assert next(tmp_path.glob("run/*/*.log")).read_text().count("Epoch(val)") == 2


def test_a_regdb_model_is_refused_on_another_trial(tmp_path):
    cfg = small_config(
        "rgbir", trees.regdb(tmp_path / "data"), tmp_path / "run", {"train_dataloader.dataset.type": "RegDB"}
    )
    assert "rgb-to-ir/mAP" in train(cfg)
    cfg.train_dataloader.dataset.trial = 2
    with pytest.raises(ReIDError, match="4 identities of this test set"):
        score(cfg, tmp_path / "run/model.safetensors")


def test_a_model_trains_on_joined_sets_and_is_tested_on_another(config, synthetic, tmp_path):
    cfg = config({"test_dataloader.dataset": dict(type="SYSUMM01", data_root=str(trees.small_sysu(tmp_path / "sysu")))})
    parts = [dict(type="CustomDataset", data_root=str(synthetic(task))) for task in ("vehicle", "text")]
    cfg.train_dataloader.dataset = dict(type="JoinedDataset", datasets=parts)
    assert train(cfg)["trials"] == 10
    assert json.loads((tmp_path / "run/run.json").read_text())["data"]["train"]["identities"] == 32
