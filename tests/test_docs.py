"""Every command and Python block in the docs is run, on small data."""

import re
import shlex
import shutil
import subprocess
from glob import glob
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from reidtools import config
from reidtools.cli import main, sweep
from reidtools.engine.training import TrainingJob
from tests.helpers import ROOT, shrink, write_image, write_table

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("configs/*/*.md"), *ROOT.glob("projects/*/*.md")]
BLOCK = re.compile(r"```(sh|python)\n(.*?)```", re.DOTALL)
WITH_CODE = [page for page in sorted(PAGES) if BLOCK.search(page.read_text())]
INSTALLING = ("make ", "pip ", "source ")
# Each script as the command that it starts. tests/engine/test_processes.py launches them for real.
SCRIPTS = {
    r"^(\w+=\S+ )+": "",
    r"^python tools/(\w+)\.py": r"reidtools \1",
    r"^tools/dist_(\w+)\.sh (.*?) \d+(?= |$)": r"reidtools \1 \2",
    r"^tools/slurm_train\.sh \S+ \S+": "reidtools train",
}


def test_every_link_and_config_in_the_docs_exists():
    for page in PAGES:
        links = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
        configs = re.findall(r"(?:configs/|reidtools::)([\w/-]+\.py)", page.read_text())
        assert [path for path in links + [ROOT / "configs" / each for each in configs] if not path.exists()] == [], page


@pytest.fixture
def workspace(synthetic, tmp_path, monkeypatch):
    """A current folder with the images that the pages name. A data set that it lacks becomes a synthetic one."""
    monkeypatch.chdir(tmp_path)
    for name in ("configs", "projects"):
        Path(name).symlink_to(ROOT / name)
    for folder, identities in (("crops", ["anna", "007", *range(18)]), ("gallery", range(3)), ("held_out", range(50))):
        for path in (f"{folder}/{name}/{number}.jpg" for name in identities for number in (1, 2)):
            write_image(Path(path))
    for name in ("a.jpg", "b.png", "probe.png", "someone.jpg", "more/1.jpg"):
        write_image(Path(name))
    write_table(Path("more"), "path split", [["1.jpg", "gallery"]])

    def set_data_root(cfg, root, stages, real=config.set_data_root):
        cfg.train_cfg.max_epochs = 1
        if Path(root).exists():
            return real(cfg, root, stages)
        shrink(cfg, synthetic).train_dataloader.sampler.update(
            {"batch_size": 32} if "text" in cfg.model.encoders else {"identities": 12}
        )
        if cfg.model.encoders.image.backbone.name.startswith("resnet"):
            cfg.model.encoders.image.backbone.name = "resnet10t"

    def in_this_process(command, **_):
        main(command[command.index("train") :])
        return SimpleNamespace(returncode=0)

    monkeypatch.setattr(config, "set_data_root", set_data_root)
    monkeypatch.setattr(sweep, "subprocess", SimpleNamespace(run=in_this_process, DEVNULL=subprocess.DEVNULL))


def run_command(line):
    for script, command in SCRIPTS.items():
        line = re.sub(script, command, line)
    program, *words = shlex.split(line, comments=True)
    assert program == "reidtools", line
    arguments = [name for word in words for name in (sorted(glob(word)) if "*" in word else [word])]
    if arguments[0] == "train" and "--resume" not in arguments:  # a page's examples are alternatives
        shutil.rmtree("work_dirs", ignore_errors=True)
    if arguments[0] == "sweep":
        arguments += ["--seeds", "0", "--jobs", "1", "--processes", "1"] + ["--trials", "1"] * ("--trials" in words)
    main(arguments)


def run_python(code, names):
    if code.startswith("_base_"):
        Path("mine.py").write_text(code)
        cfg = config.load_config("mine.py")
        config.set_data_root(cfg, "absent", ("train",))
        TrainingJob(cfg, validate=False).build_model()
    else:
        exec(code, names)


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_page_works_as_written(page, workspace, trained, capsys):
    if page.name == "inference.md":
        shutil.copytree(trained("text"), "run")
    names = dict(frame=np.zeros((200, 100, 3), np.uint8), query=np.eye(3), gallery=np.eye(3))
    names |= dict(query_ids=range(3), gallery_ids=range(3), query_cameras=[0] * 3, gallery_cameras=[1] * 3)
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            run_python(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            if not line.startswith(INSTALLING):
                run_command(line)
    if page.name == "own_data.md":
        assert all(Path(name).exists() for name in ("batches.png", "run/metrics.json", "report/report.html"))
        assert re.search(r"\| 1 +\| \S+anna/1\.jpg +\| [\d.]+ +\| anna", capsys.readouterr().out)
