"""MMEngine's runner, made to work on a CPU, in mixed precision, and with checkpoints that are plain data."""

import logging
import re
import warnings
from pathlib import Path
from typing import Any
from uuid import uuid4

from mmengine.config import Config
from mmengine.dist import is_distributed
from mmengine.hooks import Hook
from mmengine.logging import MMLogger
from mmengine.optim import OptimWrapper
from mmengine.runner import BaseLoop, Runner
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from reidtools.datasets.loaders import BatchLoader
from reidtools.engine.checkpoint import Checkpoint, run_settings, write_checkpoint
from reidtools.engine.optim import PrecisionOptimWrapper, build_optim_wrapper
from reidtools.engine.precision import Precision
from reidtools.engine.scoring import Scoring
from reidtools.errors import ReIDError
from reidtools.models import ReIDModel
from reidtools.models.model_file import FORMAT_VERSION, MARKS_KEY
from reidtools.registry import HOOKS, build
from reidtools.weights import load_strictly

# MMEngine's lines that say nothing about this run.
_CHATTER = re.compile(r"Hooks will be|Exp name|paramwise_options|.* is skipped since its requires_grad")


class DataParallelModel(DistributedDataParallel):
    def train_step(self, batch: dict[str, Tensor], optim_wrapper: OptimWrapper) -> dict[str, Tensor]:
        return self.module.train_step(batch, optim_wrapper, wrapper=self)


class ValidationLoop(BaseLoop):
    def __init__(self, runner: ReIDRunner, scoring: Scoring) -> None:
        super().__init__(runner, scoring.loader)
        self.scoring = scoring

    def run(self) -> None:
        self.runner.call_hook("before_val")
        self.runner.call_hook("before_val_epoch")
        scores = self.scoring(self.runner.bare_model)
        self.runner.call_hook("after_val_epoch", metrics={key: scores[key] for key in ("Rank-1", "mAP", "mINP")})
        self.runner.call_hook("after_val")


class ReIDRunner(Runner):
    """Trains `model` on `loader` as `cfg` says.

    Args:
        marks: The training marks, which every checkpoint carries.
        resumed: The checkpoint to go on from, with its path.
    """

    optim_wrapper: PrecisionOptimWrapper

    def __init__(
        self,
        cfg: Config,
        model: ReIDModel,
        loader: BatchLoader,
        precision: Precision,
        marks: Tensor,
        validation: Scoring | None = None,
        resumed: tuple[Path, Checkpoint] | None = None,
    ) -> None:
        self.bare_model, self.precision, self.marks, self.resumed = model, precision, marks, resumed
        super().__init__(
            model,
            cfg.work_dir,
            train_dataloader=loader,
            train_cfg={**cfg.train_cfg, "by_epoch": True},
            optim_wrapper=cfg.optim_wrapper,
            param_scheduler=list(cfg.param_scheduler),
            default_hooks=cfg.default_hooks,
            custom_hooks=cfg.custom_hooks,
            resume=resumed is not None,
            launcher="pytorch" if is_distributed() else "none",
            env_cfg=cfg.env_cfg,
            log_processor={"window_size": cfg.default_hooks.logger.interval},
            log_level=cfg.log_level,
            visualizer=dict(cfg.visualizer),
            randomness=cfg.randomness,
            experiment_name=uuid4().hex[:6],  # MMEngine shares one logger among runs that start in the same second
            cfg=cfg,
        )
        if validation:
            self._val_loop, self._val_dataloader = ValidationLoop(self, validation), validation.loader

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(*args, **kwargs)
        logger.addFilter(lambda record: record.levelno >= logging.ERROR or not _CHATTER.match(str(record.msg)))
        return logger

    def _log_env(self, env_cfg: dict[str, Any]) -> None:
        """`run.json` holds the versions and `config.py` the config."""

    def dump_config(self) -> None:
        """The job writes it, atomically."""

    def _init_model_weights(self) -> None:
        """Components start their own weights; MMEngine's pass could overwrite pretrained ones."""

    def wrap_model(self, model_wrapper_cfg: Any, model: nn.Module) -> nn.Module:
        device = self.precision.device
        self.bare_model.place(device)
        if not self.distributed:
            return model
        if self.cfg.sync_bn:
            if device.type != "cuda":
                raise ReIDError("sync_bn=True needs CUDA: PyTorch's SyncBatchNorm does not run on a CPU.")
            for encoder in self.bare_model.encoders.children():
                nn.SyncBatchNorm.convert_sync_batchnorm(encoder.get_submodule("backbone"))
        return DataParallelModel(model, forward_sync_buffers=False, gradient_as_bucket_view=True)

    def _maybe_compile(self, target: str) -> None:
        """Backbones only, and in place, so that the weights keep their names."""
        if options := self.cfg.compile:
            for encoder in self.bare_model.encoders.children():
                encoder.get_submodule("backbone").compile(**({} if options is True else options))

    def register_hook(self, hook: Any, priority: Any = None) -> None:
        if not isinstance(hook, Hook):
            options = dict(hook)
            priority = options.pop("priority", priority)
            hook = build(HOOKS, options)
        super().register_hook(hook, priority)

    def build_optim_wrapper(self, optim_wrapper: Any) -> PrecisionOptimWrapper:
        return build_optim_wrapper(self.bare_model, optim_wrapper, self.precision)

    def checkpoint(self, epoch: int) -> Checkpoint:
        """The state after `epoch` epochs."""
        meta = dict(format_version=FORMAT_VERSION, model=self.bare_model.spec, settings=run_settings(self.cfg))
        checkpoint = {
            "meta": meta | {"epoch": epoch},
            "state_dict": dict(self.bare_model.state_dict()),
            "optimizer": self.optim_wrapper.named_state(self.bare_model),
            MARKS_KEY: self.marks,
        }
        self.call_hook("before_save_checkpoint", checkpoint=checkpoint)
        return checkpoint

    def write_checkpoint(self, path: Path, epoch: int) -> None:
        write_checkpoint(path, self.checkpoint(epoch))

    def load_or_resume(self) -> None:
        if any(getattr(scheduler, "need_val_args", False) for scheduler in self.param_schedulers):
            raise ReIDError("A schedule that follows validation scores cannot be resumed exactly; use a fixed one.")
        if not self.resumed:
            return
        (path, checkpoint), self.resumed = self.resumed, None
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        load_strictly(self.bare_model, checkpoint["state_dict"], path)
        self.optim_wrapper.load_named_state(self.bare_model, checkpoint["optimizer"])
        epoch = self.train_loop._epoch = checkpoint["meta"]["epoch"]
        self.train_loop._iter = epoch * len(self.train_dataloader)
        self._replay_schedule(epoch)
        self.logger.info(f"Resumed from {path}, after epoch {epoch}.")

    def _replay_schedule(self, epochs: int) -> None:
        """Rates come from the config and not from the file, so a resumed run may be given a longer schedule."""
        with warnings.catch_warnings(action="ignore"):  # about stepping before the optimiser has
            for _ in range(epochs):
                for by_epoch in [False] * len(self.train_dataloader) + [True]:
                    for scheduler in self.param_schedulers:
                        if scheduler.by_epoch == by_epoch:
                            scheduler.step()

    def build_param_scheduler(self, scheduler: Any) -> Any:
        """Leaves out what would start after the last epoch, so that shortening a run needs no other change."""
        ends = {True: self.max_epochs, False: self.max_iters}
        return super().build_param_scheduler(
            [each for each in scheduler if each.get("begin", 0) < each.get("end", ends[each.get("by_epoch", True)])]
        )
