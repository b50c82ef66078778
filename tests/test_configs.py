import pytest
import torch

from reidtools.config import CONFIG_ROOT, dataset_settings, load_config, set_data_root
from reidtools.engine.runner import ReIDRunner
from reidtools.engine.training import TrainingJob
from reidtools.errors import ReIDError
from tests.helpers import ROOT, shrink

CONFIGS = sorted([*CONFIG_ROOT.glob("[!_]*/*.py"), *ROOT.glob("projects/*/*_r18_*.py")])


def shrunk(path, synthetic, folder):
    return shrink(load_config(path, {"work_dir": str(folder)}), synthetic)


@pytest.mark.parametrize("precision", ["bf16", "fp16"] if torch.cuda.is_available() else ["auto"])
@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_config_takes_a_step_that_reaches_every_parameter(path, precision, synthetic, tmp_path):
    cfg = shrunk(path, synthetic, tmp_path)
    cfg.precision = precision
    job = TrainingJob(cfg, validate=False)
    model = job.build_model()
    runner = ReIDRunner(cfg, model, job.loader, job.precision, job.marks)
    optim_wrapper = runner.optim_wrapper = runner.build_optim_wrapper(cfg.optim_wrapper)
    runner.build_param_scheduler(cfg.param_scheduler)  # a first step without its warm-up may overflow
    batch = next(iter(job.loader))

    loss = model.train_step(batch, optim_wrapper)["loss"]

    assert loss.isfinite()
    # An optimiser keeps state only for the parameters that had a gradient.
    moved = optim_wrapper.optimizer.state
    assert [name for name, value in model.named_parameters() if value.requires_grad and value not in moved] == []
    for descriptors in model.eval().val_step(batch).values():
        torch.testing.assert_close(descriptors.norm(dim=1).cpu(), torch.ones(len(descriptors)))


def test_the_patents_learning_rates(synthetic, tmp_path):
    cfg = shrunk(CONFIG_ROOT / "cmcc/rgbir_r50.py", synthetic, tmp_path)
    cfg.train_cfg = load_config("reidtools::cmcc/rgbir_r50.py").train_cfg
    job = TrainingJob(cfg, validate=False)
    runner = ReIDRunner(cfg, job.build_model(), job.loader, job.precision, job.marks)
    rates = {}

    def note_rates(*_, **__):
        rates[runner.epoch] = runner.optim_wrapper.get_lr()["lr"]
        runner.optim_wrapper.step()
        runner.train_loop._epoch += 1
        for scheduler in runner.param_schedulers:
            scheduler.step()

    runner.train_loop.run_epoch = note_rates
    runner.train()

    wanted = {0: 5e-4, 5: 2.75e-3, 10: 5e-3, 19: 5e-3, 20: 5e-4, 25: 5e-5, 30: 5e-6, 35: 5e-6, 199: 5e-6}
    assert len(rates) == 200
    for epoch, rate in wanted.items():
        assert rates[epoch] == pytest.approx([rate / 10, rate]), epoch  # the pretrained layers, then the new ones


@pytest.mark.parametrize(
    ("key", "nearest"),
    [("train_cfg.max_epoch", "max_epochs"), ("modle.input_size", "model"), ("model.losses.pfe", "pef")],
)
def test_a_mistyped_option_suggests_the_nearest(key, nearest):
    with pytest.raises(ReIDError, match=f"Did you mean '{nearest}'"):
        load_config("reidtools::cmcc/rgbir_r50.py", {key: None})


@pytest.mark.parametrize(
    ("option", "nearest"),
    [
        ({"model.losses.wrt.type": "WRTLos"}, "WRTLoss"),
        ({"model.losses.cmcc.normalize": True}, "normalise"),
        ({"model.encoders.image.backbone.name": "resnet10tt"}, "resnet10t"),
        ({"train_dataloader.sampler.identitys": 4}, "identities"),
    ],
)
def test_a_mistyped_component_suggests_the_nearest(option, nearest, synthetic):
    cfg = load_config("reidtools::demo/rgbir.py", option)
    set_data_root(cfg, synthetic("rgbir"), ("train",))
    with pytest.raises(ReIDError, match=f"Did you mean '{nearest}'"):
        TrainingJob(cfg).build_model()


def test_data_root_reaches_training_and_testing():
    cfg = load_config("reidtools::cmcc/rgbir_r50_regdb.py", {"train_dataloader.dataset.trial": 3})
    set_data_root(cfg, "elsewhere", ("train", "test"))
    assert dataset_settings(cfg, "test") == dict(type="RegDB", data_root="elsewhere", trial=3)


def test_data_root_is_refused_where_it_is_ambiguous():
    cfg = load_config("reidtools::baseline/person_r50_joined.py")
    with pytest.raises(ReIDError, match="ambiguous"):
        set_data_root(cfg, "elsewhere", ("train", "test"))
    set_data_root(cfg, "elsewhere", ("test",))
    assert dataset_settings(cfg, "test") == dict(type="Market1501", data_root="elsewhere")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train_dataloader = dict(batch_size=32)", "train_dataloader has no setting 'batch_size'"),
        ("param_schedulers = []", "Did you mean 'param_scheduler'"),
        ("val_dataloader = None", "val rows"),
        ("train_cfg = dict(max_epochs=0)", "max_epochs must be a count"),
        ("model = dict(", "Cannot read the config"),
    ],
)
def test_a_setting_that_would_go_unread_is_refused(line, message, tmp_path):
    (tmp_path / "mine.py").write_text(f'_base_ = "reidtools::demo/vehicle.py"\n{line}\n')
    with pytest.raises(ReIDError, match=message):
        load_config(tmp_path / "mine.py")
