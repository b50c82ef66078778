"""What the benchmarks share: a fresh process for each measurement, and its time and memory. Linux only."""

import collections
import collections.abc
import multiprocessing
import re
import runpy
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple


class Measurement(NamedTuple):
    seconds: float
    extra_gigabytes: float
    result: Any


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def gigabytes(field: str = "VmHWM") -> float:
    """This process's resident memory: `VmHWM` at its peak, `VmRSS` now."""
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def measure(work: Callable[[], Any], repeats: int = 1) -> Measurement:
    """The best time of `repeats` calls, and their peak memory above what was resident before."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times = gigabytes("VmRSS"), []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return Measurement(min(times), gigabytes() - before, result)


def use_peer(folder: Path) -> None:
    """Make a peer's checkout importable."""
    collections.Mapping = collections.abc.Mapping  # type: ignore[attr-defined]  # FastReID predates Python 3.10
    sys.path.insert(0, str(folder.resolve()))
    multiprocessing.set_start_method("fork", force=True)  # as in its own scripts; spawned loader workers start slowly


def from_file(path: Path, name: str) -> Any:
    """One function of a peer, without the imports of its package."""
    return runpy.run_path(str(path))[name]


def print_table(header: list[str], rows: list[list[str]]) -> None:
    import torch

    from reidtools.console import format_table

    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["CPU"]
    hardware = torch.cuda.get_device_name() if torch.cuda.is_available() else processor[0]
    print(f"\n{hardware}, {torch.get_num_threads()} threads, torch {torch.__version__}\n{format_table(header, rows)}")
