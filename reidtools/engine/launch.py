"""Setting up a process: its device, its process group and its memory allocator."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import distributed

from reidtools.errors import ReIDError

# What torchrun would set, from what srun sets.
_FROM_SLURM = {
    "RANK": "SLURM_PROCID",
    "WORLD_SIZE": "SLURM_NTASKS",
    "LOCAL_RANK": "SLURM_LOCALID",
    "LOCAL_WORLD_SIZE": "SLURM_NTASKS_PER_NODE",
}
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def current_device() -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")


@contextmanager
def process_group(launcher: str) -> Iterator[None]:
    """Join the job's other processes: over NCCL on GPUs, over gloo on CPUs. MMEngine's own launch needs a GPU."""
    if launcher == "slurm":
        os.environ.update({name: os.environ[source] for name, source in _FROM_SLURM.items() if source in os.environ})
    elif launcher == "none" and "TORCHELASTIC_RUN_ID" not in os.environ:
        yield
        return
    if missing := {"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"} - os.environ.keys():
        raise ReIDError(
            f"--launcher {launcher} needs {', '.join(sorted(missing))} in the environment. "
            "Start the job with tools/dist_train.sh, tools/dist_test.sh or tools/slurm_train.sh."
        )
    if torch.cuda.is_available():
        local_rank, gpus = int(os.environ["LOCAL_RANK"]), torch.cuda.device_count()
        if local_rank >= gpus:
            raise ReIDError(f"This machine has {gpus} GPUs, so start at most {gpus} processes on it.")
        torch.cuda.set_device(local_rank)
    distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    yield
    distributed.destroy_process_group()


def keep_freed_memory() -> None:
    """Make glibc reuse large blocks. It would return each activation to the system and fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, -1)
