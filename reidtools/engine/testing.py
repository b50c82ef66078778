"""A test job, from a config and a stored model to scores."""

import logging
from pathlib import Path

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
from reidtools.models import ReIDModel
from reidtools.models.model import describe
from reidtools.models.model_file import StoredModel


class TestJob:
    """Scores a stored model, and logs the tables."""

    __test__ = False  # not for pytest, despite its name

    def __init__(self, stored: StoredModel, scoring: Scoring, logger: logging.Logger) -> None:
        self.stored, self.scoring, self.logger = stored, scoring, logger
        self.model: ReIDModel = stored.build().place(scoring.precision.device)

    @classmethod
    def from_config(cls, cfg: Config, checkpoint: str | Path) -> TestJob:
        """A model file or an `epoch_N.pth` on the config's test set, at the input size that it was trained at."""
        stored = load_matching(cfg, checkpoint)
        data = Data.of(cfg, "test")
        scoring = Scoring(cfg, data, data.test_protocols(), tuple(stored.spec["input_size"]))
        refuse(data.problems(scoring.rows))
        data.refuse_trained_on(scoring.rows, stored.training_marks.numpy())
        logger = MMLogger("reidtools", log_level=cfg.log_level)
        for note in data.notes:
            logger.info(note)
        return cls(stored, scoring, logger)

    def run(self, out: Path | None = None) -> Scores:
        keep_freed_memory()
        for note in self.scoring.loader.dataset.notes:
            self.logger.info(note)
        scores = self.scoring(self.model)
        tables = [format_table(*table) for table in (score_table(scores), verification_table(scores)) if table[1]]
        self.logger.info(f"Scores in {self.scoring.precision}:\n" + "\n\n".join(tables))
        if out and is_main_process():
            write_json(out, scores)
        return scores


def load_matching(cfg: Config, checkpoint: str | Path) -> StoredModel:
    """The stored model, which must have the encoders that `cfg` describes."""
    stored = StoredModel.read(checkpoint)
    for key, there, here in differences(stored.spec["encoders"], describe(cfg.model.encoders), "model.encoders."):
        raise ReIDError(f"{checkpoint} is another model: its {key} is {there!r}, and the config's is {here!r}.")
    return stored
