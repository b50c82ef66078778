"""Embedding a test set and scoring it: the one path of validation, of the end of training, and of testing."""

from collections.abc import Sequence

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dist import is_main_process

from reidtools.console import progress
from reidtools.datasets.loaders import build_test_loader
from reidtools.engine.data import Data
from reidtools.engine.launch import current_device
from reidtools.engine.precision import Precision
from reidtools.errors import ReIDError
from reidtools.evaluation.metric import Scores
from reidtools.models import ReIDModel
from reidtools.registry import METRICS, build
from reidtools.structures import Protocol


class Scoring:
    """Scores models on `protocols`. Whatever would stop it is found when it is built, before any training."""

    def __init__(self, cfg: Config, data: Data, protocols: Sequence[Protocol], input_size: tuple[int, int]) -> None:
        if not protocols:
            raise ReIDError(
                f"{data.records.root} has no test rows. Name a test set, or train with --no-validate to score nothing."
            )
        for protocol in protocols:
            data.unanswerable(protocol)
        self.data, self.tta = data, cfg.tta
        self.precision = Precision.choose(cfg.test_precision, current_device())
        self.rows = np.unique(np.concatenate([rows for each in protocols for trial in each.trials for rows in trial]))
        self.loader = build_test_loader(data.records, protocols, cfg.test_dataloader, input_size)
        self.metric = build(
            METRICS, cfg.test_evaluator, records=data.records, protocols=protocols, device=current_device()
        )

    @torch.no_grad()
    def __call__(self, model: ReIDModel) -> Scores:
        model.eval()
        # TF32, which CUDA convolutions use by default, would make fp32 scores depend on the card.
        with self.precision.autocast(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            for batch in progress(self.loader, "Embedding", show=is_main_process()):
                self.metric.process(batch, model.val_step(batch, self.tta))
        return self.metric.evaluate()
