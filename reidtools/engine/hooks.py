"""The hooks that take the place of MMEngine's default ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from mmengine.dist import all_reduce_params, is_main_process
from mmengine.hooks import Hook, RuntimeInfoHook
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm

from reidtools.engine.work_dir import checkpoint_path, checkpoints
from reidtools.errors import ReIDError
from reidtools.registry import HOOKS


@HOOKS.register_module()
class LossLogHook(RuntimeInfoHook):
    """Reads the losses from the device once for each log line, not at every step, and stops if one is not finite."""

    HISTORY_LENGTH = 10_000

    def __init__(self) -> None:
        self.pending: list[Mapping[str, Tensor]] = []

    def after_train_iter(self, runner: Any, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        self.pending.append(outputs)
        due = self.every_n_inner_iters(batch_idx, runner.cfg.default_hooks.logger.interval)
        if not due and not self.end_of_epoch(runner.train_dataloader, batch_idx):
            return
        values = torch.stack([torch.stack(list(step.values())) for step in self.pending]).cpu().numpy()
        self.pending.clear()
        for step, row in enumerate(values, batch_idx + 2 - len(values)):
            if broken := [name for name, value in zip(outputs, row, strict=True) if not np.isfinite(value)]:
                raise diverged(runner, f"{', '.join(broken[1:] or broken)} is not finite at step {step}")
            for name, value in zip(outputs, row.tolist(), strict=True):
                runner.message_hub.update_scalar(f"train/{name}", value)
        for history in runner.message_hub.log_scalars.values():
            history.max_length = self.HISTORY_LENGTH  # MMEngine copies a whole history to append to it


@HOOKS.register_module()
class EpochSeedHook(Hook):
    """Makes every epoch's randomness follow from the seed and its number, so that a resumed run repeats it."""

    def before_train_epoch(self, runner: Any) -> None:
        requests = runner.train_dataloader.sampler
        requests.seed, requests.epoch = runner.seed, runner.epoch
        torch.manual_seed(int(np.random.default_rng([runner.seed, runner.epoch, runner.rank]).integers(2**63)))


@HOOKS.register_module()
class SyncStatisticsHook(Hook):
    """Averages the running statistics of batch norm over ranks, so that all validate and save the same model."""

    def after_train_epoch(self, runner: Any) -> None:
        norms = [module for module in runner.model.modules() if isinstance(module, _BatchNorm)]
        statistics = [buffer for norm in norms for buffer in norm.buffers() if buffer.is_floating_point()]
        all_reduce_params(statistics, op="mean")


@HOOKS.register_module()
class CheckpointHook(Hook):
    """Saves `epoch_N.pth` every `interval` epochs and at the end. Older ones go only once the new one is whole.

    Args:
        max_keep_ckpts: How many to keep; 0 or less keeps all.
    """

    priority = "VERY_LOW"

    def __init__(self, interval: int = 1, max_keep_ckpts: int = 2) -> None:
        self.interval, self.keep = interval, max(max_keep_ckpts, 0)

    def after_train_epoch(self, runner: Any) -> None:
        if not (self.every_n_epochs(runner, self.interval) or self.is_last_train_epoch(runner)):
            return
        for name, weight in runner.bare_model.state_dict().items():
            if not weight.sum().isfinite():
                raise diverged(runner, f"the weight {name} is not finite at the end")
        if is_main_process():
            runner.write_checkpoint(checkpoint_path(runner.work_dir, runner.epoch + 1), runner.epoch + 1)
            for old in checkpoints(runner.work_dir)[: -self.keep]:
                old.unlink()


def diverged(runner: Any, what: str) -> ReIDError:
    kept = "".join(f" The last good checkpoint is {path}." for path in checkpoints(runner.work_dir)[-1:])
    return ReIDError(f"Training stopped: {what} of epoch {runner.epoch + 1}.{kept} A lower learning rate may help.")
