"""Paths, and small runs that the tests share."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from reidtools.config import load_config, set_data_root
from reidtools.models.model_file import StoredModel

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
TASKS = ("rgbir", "text", "vehicle")


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"needs ../shared/data/{name}, which is not part of the repository")
    return SHARED / name


def reference(name):
    folder = shared("reference")
    return dict(np.load(folder / f"{name}.npz")), json.loads((folder / "expected.json").read_text())[name]


def small_options(task):
    """Settings that make a demo config train in about a second."""
    sampler = {"batch_size": 16} if task == "text" else {"identities": 8}
    options = {"train_cfg.max_epochs": 2, "model.input_size": [32, 32], "default_hooks.checkpoint.interval": 1}
    return options | {f"train_dataloader.sampler.{key}": value for key, value in sampler.items()}


def small_config(task, root, folder, options=None):
    cfg = load_config(f"reidtools::demo/{task}.py", small_options(task) | {"work_dir": str(folder)} | (options or {}))
    set_data_root(cfg, root, ("train",))
    return cfg


def shrink(cfg, synthetic):
    """Any config on a small set, with small inputs and no download. Transformers get small; ResNets keep their size."""
    task = "text" if "text" in cfg.model.encoders else "rgbir"
    cfg.merge_from_dict({"train_cfg.max_epochs": 1, "model.input_size": (32, 32)})
    cfg.train_dataloader.dataset = dict(type="CustomDataset", data_root=str(synthetic(task)))
    cfg.train_dataloader.sampler.update({"batch_size": 4} if task == "text" else {"identities": 2, "instances": 2})
    cfg.test_dataloader.dataset = None
    for encoder in cfg.model.encoders.values():
        encoder.backbone.pretrained = False
        if encoder.backbone.type == "TimmViT":
            encoder.backbone.options = dict(depth=1, embed_dim=48)
        if task == "text":
            encoder.backbone.options = load_config("reidtools::demo/text.py").model.encoders.text.backbone.options
            encoder.backbone.frozen_blocks = encoder.backbone.get("frozen_blocks") and 1
    if cfg.model.losses.get("pef"):
        cfg.model.losses.pef.pretrained = False
    return cfg


def as_arguments(options):
    return ["--cfg-options", *(f"{key}={value}".replace(" ", "") for key, value in options.items())]


def run_script(*command, check=True, env=None, cwd=ROOT):
    """Run a script of the repository as a user would."""
    command = [sys.executable, *command] if str(command[0]).endswith(".py") else command
    environment = os.environ | {"PYTHON": sys.executable} | (env or {})
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=400
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def assert_same_weights(first, second):
    states = (StoredModel.read(folder / "model.safetensors").state for folder in (first, second))
    torch.testing.assert_close(*states, rtol=0, atol=0)


def write_image(path, size=(16, 8)):
    """A noise image that no other path shares."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(list(str(path).encode())).integers(256, size=(*size, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(path)
    return path


def write_table(root, header, rows):
    root.mkdir(parents=True, exist_ok=True)
    with (root / "annotations.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([header.split(), *rows])
    return root
