"""A training job, from a config to `model.safetensors` and `metrics.json`."""

import platform
import time
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dist import broadcast_object_list, get_world_size, is_main_process
from mmengine.runner import set_random_seed

from reidtools import __version__
from reidtools.config import dataset_settings, without_keys
from reidtools.datasets.loaders import BatchLoader, build_train_loader
from reidtools.datasets.splits import training_marks
from reidtools.engine import work_dir
from reidtools.engine.checkpoint import read_to_resume
from reidtools.engine.data import Data, refuse
from reidtools.engine.launch import current_device, keep_freed_memory
from reidtools.engine.precision import Precision
from reidtools.engine.runner import ReIDRunner
from reidtools.engine.scoring import Scoring
from reidtools.engine.testing import TestJob, load_matching
from reidtools.errors import ReIDError
from reidtools.evaluation.metric import Scores
from reidtools.files import write_json, write_text
from reidtools.models import ReIDModel
from reidtools.models.model import checked_size
from reidtools.models.model_file import StoredModel
from reidtools.registry import MODELS, build
from reidtools.structures import TEST_SPLITS, Split
from reidtools.weights import load_strictly

_LIBRARIES = ("torch", "torchvision", "mmengine", "timm", "numpy")


def train(cfg: Config, resume: bool | str = False, validate: bool = True) -> Scores:
    """Train as `cfg` says and return the last epoch's test scores.

    Args:
        resume: True for the latest checkpoint in `cfg.work_dir`, or a checkpoint's path.
        validate: False scores nothing, during training or after it.
    """
    folder = Path(cfg.work_dir)
    _on_main_process(work_dir.starting_point, folder, resume)  # before the slow part, and again under the lock
    job = TrainingJob(cfg, validate)
    with work_dir.exclusive(folder) if is_main_process() else nullcontext():
        return job.run(_on_main_process(work_dir.starting_point, folder, resume), bool(resume))


class TrainingJob:
    """Building one reads and checks everything, and writes nothing."""

    def __init__(self, cfg: Config, validate: bool = True) -> None:
        self.cfg, self.folder = cfg, Path(cfg.work_dir)
        self.precision = Precision.choose(cfg.precision, current_device())
        self.data = data = Data.of(cfg, "train")
        if not len(data.records.rows(Split.TRAIN)):
            raise ReIDError(f"{data.records.root} has no training rows.")
        refuse(data.problems(np.arange(len(data.records))))
        size = checked_size(cfg.model.input_size)
        self.loader: BatchLoader = build_train_loader(data.records, cfg.train_dataloader, size, (*cfg.model.encoders,))
        self.marks = torch.from_numpy(training_marks(data.records))
        self.validation: Scoring | None = None
        self.test: Scoring | None = None
        if validate:
            if not data.tuning and (protocols := data.val_protocols()):
                self.validation = Scoring(cfg, data, protocols, size)
            self.test = self._test_scoring(size)

    def _test_scoring(self, size: tuple[int, int]) -> Scoring:
        if self.data.tuning or dataset_settings(self.cfg, "test") == dataset_settings(self.cfg, "train"):
            return Scoring(self.cfg, self.data, self.data.test_protocols(), size)
        other = Data.of(self.cfg, "test")
        scoring = Scoring(self.cfg, other, other.test_protocols(), size)
        refuse(other.problems(scoring.rows))
        other.refuse_trained_on(scoring.rows, self.marks.numpy())
        return scoring

    def build_model(self, resuming: bool = False) -> ReIDModel:
        cfg = self.cfg
        set_random_seed(cfg.randomness.seed)
        settings = dict(cfg.model)
        if resuming or cfg.load_from:  # the weights come from a file, so none are downloaded
            settings["encoders"] = without_keys(cfg.model.encoders, "pretrained")
        classes = len(self.loader.dataset.training_identities)
        model = build(MODELS, settings, num_classes=classes, steps_per_epoch=len(self.loader))
        if cfg.load_from and not resuming:
            stored = load_matching(cfg, cfg.load_from)
            load_strictly(model, model.state_dict() | stored.state, stored.path)
        return model

    def run(self, start: Path | None = None, resume_asked: bool = False) -> Scores:
        resumed = (start, read_to_resume(start, self.cfg, self.marks)) if start else None
        model = self.build_model(resuming=bool(start))
        keep_freed_memory()
        runner = ReIDRunner(self.cfg, model, self.loader, self.precision, self.marks, self.validation, resumed)
        del resumed
        if resume_asked and not start:
            runner.logger.warning("There is nothing to resume: the run stopped before its first checkpoint.")
        if is_main_process():
            self._record(runner)
        began = time.perf_counter()
        runner.train()
        runner.logger.info(f"Training took {time.perf_counter() - began:.0f} s.")

        stored = _on_main_process(self._write_model, runner)
        runner.logger.info(f"The model is in {stored.path}.")
        if not self.test:
            return {}
        return TestJob(stored, self.test, runner.logger).run(self.folder / work_dir.METRICS_FILE)

    def _write_model(self, runner: ReIDRunner) -> StoredModel:
        stored = StoredModel.from_checkpoint(self.folder / work_dir.MODEL_FILE, runner.checkpoint(runner.epoch))
        (self.folder / work_dir.METRICS_FILE).unlink(missing_ok=True)  # of the shorter run that this one extends
        stored.write()
        return stored

    def _record(self, runner: ReIDRunner) -> None:
        """Say what is about to run, in the log and in the folder."""
        counts, records = self.data.counts(), self.data.records
        run: dict[str, Any] = {
            "seed": runner.seed,
            "precision": str(self.precision),
            "processes": get_world_size(),
            "versions": {"reidtools": __version__, "python": platform.python_version()}
            | {name: version(name) for name in _LIBRARIES},
            "data": counts,
        }
        write_text(self.folder / "config.py", self.cfg.pretty_text)
        write_json(self.folder / work_dir.RUN_FILE, run)
        if self.data.reader.held_out:
            held_out = np.unique(records.identity[records.rows(*TEST_SPLITS)])
            write_json(self.folder / work_dir.SPLIT_FILE, {"test": records.identity_names[held_out].tolist()})
        for split, numbers in counts.items():
            runner.logger.info(f"{split}: {', '.join(f'{n:,} {name}' for name, n in numbers.items() if n)}")
        for note in self.data.notes + self.loader.dataset.notes:
            runner.logger.info(note)
        runner.logger.info(f"Training in {self.precision}, {get_world_size()} process(es), seed {runner.seed}.")


def _on_main_process(function: Any, *arguments: Any) -> Any:
    """Call it on rank 0 alone and give every rank the result, so that the ranks need no shared disk."""
    result = [function(*arguments) if is_main_process() else None]
    broadcast_object_list(result)
    return result[0]
