"""A test job, from a config and a stored model to scores."""

import logging
from pathlib import Path

import torch
from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.logging import MMLogger

from reidtools.config import differences
from reidtools.console import format_table
from reidtools.engine.data import Data, refuse
from reidtools.engine.launch import keep_freed_memory
from reidtools.engine.scoring import Scoring
from reidtools.errors import ReIDError
from reidtools.evaluation.metric import Scores
from reidtools.evaluation.summary import score_table, verification_table
from reidtools.files import write_json
from reidtools.models.model import describe
from reidtools.models.model_file import StoredModel


def test(cfg: Config, checkpoint: str | Path, out: Path | None = None) -> Scores:
    """Score a model file or an `epoch_N.pth` on the config's test set, at the input size that it was trained at."""
    stored = load_matching(cfg, checkpoint)
    data = Data.of(cfg, "test")
    scoring = Scoring(cfg, data, data.test_protocols(), tuple(stored.spec["input_size"]))
    refuse(data.problems(scoring.rows))
    data.refuse_trained_on(scoring.rows, stored.training_marks.numpy())
    logger = MMLogger.get_instance("reidtools", log_level=cfg.log_level)
    for note in data.notes:
        logger.info(note)
    keep_freed_memory()
    return score_stored(stored, scoring, logger, out)


def load_matching(cfg: Config, checkpoint: str | Path) -> StoredModel:
    """The stored model, which must have the encoders that `cfg` describes."""
    stored = StoredModel.read(checkpoint)
    for key, there, here in differences(stored.spec["encoders"], describe(cfg.model.encoders), "model.encoders."):
        raise ReIDError(f"{checkpoint} is another model: its {key} is {there!r}, and the config's is {here!r}.")
    return stored


def score_stored(stored: StoredModel, scoring: Scoring, logger: logging.Logger, out: Path | None) -> Scores:
    model = stored.build().to(scoring.precision.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    for note in scoring.loader.dataset.notes:
        logger.info(note)
    scores = scoring(model)
    tables = [format_table(*table) for table in (score_table(scores), verification_table(scores)) if table[1]]
    logger.info(f"Scores in {scoring.precision}:\n" + "\n\n".join(tables))
    if out and is_main_process():
        write_json(out, scores)
    return scores
