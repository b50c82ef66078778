import json
import shutil
import statistics
import sys
import zipfile

import pytest
from PIL import Image

from reidtools.cli import main
from reidtools.config import load_config, set_data_root
from reidtools.engine.training import TrainingJob
from tests import trees
from tests.helpers import ROOT, as_arguments, run_script, shared, small_options, write_image, write_table


def run(*arguments):
    main(list(map(str, arguments)))


def test_help_imports_no_heavy_library():
    script = "import sys, reidtools.cli; print(*sorted({'torch', 'mmengine', 'numpy'} & set(sys.modules)))"
    assert run_script(sys.executable, "-c", script).stdout.strip() == ""
    assert "check-data" in run_script(sys.executable, "-m", "reidtools", "--help").stdout


def test_a_user_error_is_one_message_with_no_traceback(tmp_path):
    done = run_script("tools/train.py", "configs/custom/image_r18.py", "--data-root", tmp_path / "absent", check=False)
    assert done.returncode == 1
    assert (
        done.stderr
        == f"error: There is no folder {tmp_path}/absent. Name the one that holds your data with --data-root.\n"
    )


def test_a_broken_image_met_by_a_worker_is_named(synthetic, tmp_path):
    root = shutil.copytree(synthetic("vehicle"), tmp_path / "data")
    (root / "images/020_rgb_1.png").write_bytes((root / "images/020_rgb_1.png").read_bytes()[:500])
    options = as_arguments(small_options("vehicle") | {"train_dataloader.num_workers": 1})
    with pytest.raises(SystemExit, match=r"^error: The image \S+020_rgb_1\.png cannot be decoded"):
        run("train", "reidtools::demo/vehicle.py", "--data-root", root, "--work-dir", tmp_path / "run", *options)


def test_the_demo_is_far_above_chance_and_draws_its_matches(tmp_path):
    run("demo", "--task", "text", "--work-dir", tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())["Rank-1"] > 10 * 2.5
    assert Image.open(tmp_path / "matches.png").width == 900


def test_a_short_run_on_real_vehicles_clearly_beats_the_untrained_model(tmp_path):
    options = {"train_cfg.max_epochs": 2, "model.input_size": (96, 96), "work_dir": str(tmp_path)}
    lighter = dict(type="TimmBackbone", dropped_stages=1, frozen_blocks=2)
    options |= {f"model.encoders.image.backbone.{key}": value for key, value in lighter.items()}
    cfg = load_config("reidtools::custom/image_r18.py", options)
    set_data_root(cfg, shared("vehicles"), ("train",))
    job = TrainingJob(cfg)
    untrained = job.test(job.build_model().to(job.precision.device))["mAP"]
    assert untrained > 60, "the ImageNet weights did not arrive"
    assert 100 - job.run()["mAP"] < 0.7 * (100 - untrained)


def test_the_plugin_trains_from_another_folder(synthetic, tmp_path):
    options = small_options("vehicle") | {"model.encoders.image.backbone.pretrained": False}
    config = ROOT / "projects/example_loss/image_r18_contrastive.py"
    done = run_script(
        ROOT / "tools/train.py", config, "--data-root", synthetic("vehicle"), *as_arguments(options), cwd=tmp_path
    )
    assert "loss_contrastive" in done.stdout
    assert (tmp_path / "work_dirs/image_r18_contrastive/metrics.json").exists()


def test_check_data_lists_every_problem_at_once(tmp_path, capsys):
    rows = [(write_image(tmp_path / f"{n}.png").name, n // 2, n % 2, "train" if n < 40 else "test") for n in range(46)]
    (tmp_path / "0.png").write_bytes(b"")
    (tmp_path / "1.png").write_bytes((tmp_path / "1.png").read_bytes()[:80])
    (tmp_path / "2.png").unlink()
    shutil.copy(tmp_path / "4.png", tmp_path / "40.png")
    shutil.copy(tmp_path / "6.png", tmp_path / "8.png")
    write_table(tmp_path, "path identity camera split", [*rows, (write_image(tmp_path / "x.png").name, 9, 0, "test")])
    with pytest.raises(SystemExit, match="7 problem"):
        run("check-data", "reidtools::custom/image_r18.py", "--data-root", tmp_path)
    output = capsys.readouterr().out
    for problem in (
        "0.png is empty",
        "1.png cannot be decoded",
        "2.png does not exist",
        "40.png) is in both train and test",
        "under two identities, '3' and '4'",
        "identity '9' is in both train and test",
        "x.png ('9') has no match",
    ):
        assert problem in output


def test_check_data_counts_and_saves_a_sheet(synthetic, tmp_path, capsys):
    run("check-data", "reidtools::demo/rgbir.py", "--data-root", synthetic("rgbir"), "--sheet", tmp_path / "sheet.png")
    output = capsys.readouterr().out.replace(" ", "")
    assert "|train|16|2|64|64|0|" in output
    assert "|2|IR|32|14|" in output
    assert Image.open(tmp_path / "sheet.png").width == 16 * 34 + 2


def test_one_command_trains_and_averages_regdbs_trials_and_is_not_repeated(tmp_path, capsys):
    options = small_options("rgbir") | {"train_dataloader.dataset.type": "RegDB"}
    command = ["sweep", "reidtools::demo/rgbir.py", "--data-root", trees.regdb(tmp_path / "data"), "--trials", 2]
    command += ["--jobs", 2, "--work-dir", tmp_path, *as_arguments(options)]
    run(*command)
    results = {path: path.stat().st_mtime_ns for path in tmp_path.glob("rgbir/*/metrics.json")}
    values = [json.loads(path.read_text())["rgb-to-ir/mAP"] for path in results]
    assert f"{statistics.mean(values):.1f} ± {statistics.stdev(values):.1f}" in (tmp_path / "results.md").read_text()
    run(*command)
    assert {path: path.stat().st_mtime_ns for path in results} == results
    with pytest.raises(SystemExit, match="other settings"):
        run(*command, "train_cfg.max_epochs=3")


def test_the_wheel_carries_the_configs(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "work_dirs", "data", "build")
    )
    run_script(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = (
        "from reidtools.config import *; print(CONFIG_ROOT, load_config('reidtools::custom/image_r18.py').model.type)"
    )
    done = run_script(sys.executable, "-c", script, cwd=tmp_path / "site")
    assert done.stdout.split() == [str(tmp_path / "site/reidtools/configs"), "ReIDModel"]
