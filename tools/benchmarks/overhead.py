"""Time the toolbox's training step, hooks and logging included, against a bare PyTorch loop on the same network.

The two take turns step by step, so that the machine's drift meets both alike. Loading is counted for neither.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import torch.nn.functional as F
from measure import print_table
from training import CASES, options_for, write_images

from reidtools.cli.options import parse_options
from reidtools.config import load_config
from reidtools.datasets.loaders import BatchLoader
from reidtools.engine.training import TrainingJob
from reidtools.models.losses import TripletLoss

BATCH_SIZE, STEPS = 32, 40


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def bare_stepper(job: TrainingJob) -> Callable[[Any], None]:
    device, classes = job.precision.device, len(job.loader.dataset.training_identities)
    net = deepcopy(job.build_model().get_submodule("encoders.image.backbone.net"))
    neck, classifier, triplet = torch.nn.BatchNorm1d(512), torch.nn.Linear(512, classes, bias=False), TripletLoss()
    modules = torch.nn.ModuleList([net, neck, classifier]).to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(modules.parameters(), 3.5e-5, weight_decay=5e-4, fused=True)

    def step(batch: Any) -> None:
        identity = batch["identity"].to(device)
        with job.precision.autocast():
            (feature_map,) = net(batch["image"].to(device).permute(0, 3, 1, 2) / 58 - 2)
        pooled = F.adaptive_avg_pool2d(feature_map.float(), 1).flatten(1)
        loss = F.cross_entropy(classifier(neck(pooled)), identity, label_smoothing=0.1) + triplet(pooled, identity)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = write_images(Path(folder, "data"), BATCH_SIZE * STEPS)
        options = options_for(CASES["fastreid"]._replace(options=[]), root, BATCH_SIZE)
        options += ["model.encoders.image.backbone.name=resnet18", "model.input_size=[128,64]", "log_level=ERROR"]
        options += ["train_cfg.max_epochs=1", "default_hooks.logger.interval=10", f"work_dir={folder}"]
        job = TrainingJob(load_config("reidtools::baseline/person_r50.py", parse_options(options)), validate=False)
        batches, bare_step, ours, bare = list(job.loader), bare_stepper(job), [], []

        def take_turns(_: BatchLoader) -> Iterator[Any]:
            for batch in batches:
                began = now()
                yield batch
                between = now()
                bare_step(batch)
                ours.append(between - began)
                bare.append(now() - between)

        with patch.object(BatchLoader, "__iter__", take_turns):
            job.run()
    own, plain = (1000 * statistics.mean(times[5:]) for times in (ours, bare))
    print_table(["Step, ms", "Bare loop, ms", "Overhead"], [[f"{own:.1f}", f"{plain:.1f}", f"{own / plain - 1:+.1%}"]])


if __name__ == "__main__":
    main()
