"""A run's folder: which files it holds, and who may write to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from reidtools.errors import ReIDError

MODEL_FILE, METRICS_FILE, RUN_FILE, SPLIT_FILE = "model.safetensors", "metrics.json", "run.json", "split.json"


def checkpoint_path(folder: str | Path, epoch: int) -> Path:
    return Path(folder, f"epoch_{epoch}.pth")


def checkpoints(folder: str | Path) -> list[Path]:
    """The folder's checkpoints, oldest first."""
    numbers = (path.stem.removeprefix("epoch_") for path in Path(folder).glob("epoch_*.pth"))
    return [checkpoint_path(folder, epoch) for epoch in sorted(map(int, filter(str.isdecimal, numbers)))]


def starting_point(folder: Path, resume: bool | str) -> Path | None:
    """The checkpoint that a run in `folder` goes on from, or None to begin. No other run's results are at risk.

    Args:
        resume: False for a new run, True for the folder's latest checkpoint, or a checkpoint's path.
    """
    saved = checkpoints(folder)
    results = [path for path in (folder / MODEL_FILE, folder / METRICS_FILE, *reversed(saved)) if path.exists()]
    if resume is True:
        if not saved and (results or not (folder / RUN_FILE).exists()):
            raise ReIDError(f"There is nothing to resume: {folder} holds no checkpoint.")
        return saved[-1] if saved else None
    if resume and saved and saved[-1].resolve() == Path(resume).resolve():
        return saved[-1]
    if results:
        raise ReIDError(
            f"{folder} already holds the results of a run ({results[0].name}). "
            "Give another --work-dir, or go on from its latest checkpoint with a bare --resume."
        )
    return Path(resume) if resume else None


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Keep a second run out of `folder`. The system frees the lock however this process ends."""
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise ReIDError(f"Another run is writing to {folder}. Give another --work-dir.") from None
    except OSError as error:
        raise ReIDError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
