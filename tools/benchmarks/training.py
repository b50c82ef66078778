"""Time whole epochs of tools/train.py, and its loader alone, beside each peer that is given.

Both sides read the same generated JPEG files, start from random weights, and warm up before the timed epoch.
Saving the checkpoint is not counted.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import training_peers
from measure import gigabytes, in_fresh_process, measure, print_table, use_peer
from PIL import Image

from reidtools.cli.options import parse_options
from reidtools.config import load_config
from reidtools.engine.training import TrainingJob

ON_GPU = torch.cuda.is_available()
LOADER_IMAGES = 2048
# 26 tokens, near the mean of real descriptions; every 16th has twice as many, and sets its batch's length.
CAPTION = (
    "A woman with long dark hair wears a red coat, blue jeans and white shoes, and she carries a small black bag. "
)


class Case(NamedTuple):
    config: str
    options: list[str]
    sampler_key: str
    per_unit: int


CASES = {
    "agw": Case("cmcc/rgbir_r50_baseline.py", [], "identities", 8),
    "fastreid": Case("baseline/person_r50.py", ["model.encoders.image.backbone.type=ResNetIBN"], "identities", 4),
    "rde": Case(
        "hybrid_token/text_vit-b16_local.py", ["model.encoders.text.backbone.pretrained=False"], "batch_size", 1
    ),
}


def write_images(root: Path, count: int) -> Path:
    """Crops of 128 x 64, eight for each identity, smooth like photographs."""
    (root / "images").mkdir(parents=True)
    rng, rows = np.random.default_rng(0), [["path", "identity", "camera", "modality", "caption"]]
    for n in range(count):
        coarse = Image.fromarray(rng.integers(256, size=(16, 8, 3), dtype=np.uint8))
        coarse.resize((64, 128)).save(root / f"images/{n}.jpg", quality=75)
        rows.append([f"images/{n}.jpg", n // 8, n % 4, ("rgb", "ir")[n % 2], CAPTION * (1 + (n % 16 == 0))])
    with (root / "annotations.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)
    return root


def options_for(case: Case, root: Path, batch_size: int) -> list[str]:
    dataset = {"type": "CustomDataset", "data_root": root, "test_share": 0}
    return [
        *(f"train_dataloader.dataset.{key}={value}" for key, value in dataset.items()),
        f"train_dataloader.sampler.{case.sampler_key}={batch_size // case.per_unit}",
        "model.encoders.image.backbone.pretrained=False",
        *case.options,
    ]


def our_epoch(case: Case, root: Path, batch_size: int, steps: int, extra: list[str]) -> tuple[float, float]:
    """(images a second in the second epoch, peak gigabytes)."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, Path(__file__).parents[1] / "train.py", f"reidtools::{case.config}", "--no-validate"]
        command += ["--work-dir", folder, "--cfg-options", *options_for(case, root, batch_size), *extra]
        command += ["train_cfg.max_epochs=2", f"default_hooks.logger.interval={steps}"]
        process = subprocess.Popen([*command, "default_hooks.checkpoint.interval=2"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, "training failed"
        logged = json.loads(next(Path(folder).glob("*/vis_data/scalars.json")).read_text().splitlines()[-1])
    return batch_size / logged["time"], logged["memory"] * 2**20 / 1e9 if ON_GPU else usage.ru_maxrss * 1024 / 1e9


def peer_epoch(name: str, folder: Path, root: Path, batch_size: int) -> tuple[float, float]:
    use_peer(folder)
    torch.backends.cudnn.benchmark = True
    loader, step = getattr(training_peers, name)(root, folder, batch_size, 8 if ON_GPU else 0)
    step(next(iter(loader)))
    epoch = measure(lambda: len([step(batch) for batch in loader]))
    peak = torch.cuda.max_memory_allocated() / 1e9 if ON_GPU else gigabytes()
    return epoch.result * batch_size / epoch.seconds, peak


def loader_rate(name: str, folder: Path | None, root: Path, cache: bool = False) -> float:
    """Images a second from one process with one thread: the peer's if its `folder` is given, else ours."""
    import cv2

    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    if folder:
        use_peer(folder)
        loader, _ = getattr(training_peers, name)(root, folder, 64, 0)
    else:
        options = parse_options([*options_for(CASES[name], root, 64), "train_dataloader.num_workers=0"])
        options["train_dataloader.cache"] = cache
        loader = TrainingJob(load_config(f"reidtools::{CASES[name].config}", options), validate=False).loader
    epoch = measure(lambda: sum(1 for _ in loader), repeats=2)
    return 64 * epoch.result / epoch.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in CASES:
        parser.add_argument(f"--{name}", type=Path, metavar="CHECKOUT", help="the folder that holds its train script")
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--steps", type=int, default=100 if ON_GPU else 2, help="steps in an epoch")
    parser.add_argument("--parts", nargs="+", choices=("loader", "auto", "fp32"), default=("loader", "auto", "fp32"))
    parser.add_argument("--cfg-options", nargs="+", default=[], help="for our side, such as compile=True")
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        root = write_images(Path(scratch, "epoch"), args.steps * args.batch_size)
        many = write_images(Path(scratch, "loader"), LOADER_IMAGES)
        for name in filter(vars(args).get, CASES):
            folder = getattr(args, name).resolve()
            if "loader" in args.parts:
                own, peer = (in_fresh_process(loader_rate, name, side, many) for side in (None, folder))
                rows.append([name, "loader", f"{own:.0f}", f"{peer:.0f}", f"{own / peer:.2f}x"])
                if name == "agw":  # which keeps its images in memory, too
                    own = in_fresh_process(loader_rate, name, None, many, True)
                    rows.append([name, "loader, cache=True", f"{own:.0f}", f"{peer:.0f}", f"{own / peer:.2f}x"])
            precisions = [part for part in args.parts if part != "loader"]
            if precisions:
                peer, peer_peak = in_fresh_process(peer_epoch, name, folder, root, args.batch_size)
            for precision in precisions:
                extra = [f"precision={precision}", *args.cfg_options]
                own, peak = our_epoch(CASES[name], root, args.batch_size, args.steps, extra)
                figures = [f"{own:.2f}", f"{peer:.2f}", f"{own / peer:.2f}x", f"{peak:.1f}", f"{peer_peak:.1f}"]
                rows.append([name, f"epoch, precision={precision}", *figures])
    print_table(["Peer", "Work", "Images/s", "Peer's", "Speed-up", "Peak GB", "Peer's"], rows)


if __name__ == "__main__":
    main()
