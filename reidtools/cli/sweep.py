"""Train several configs over seeds or trials, and tabulate mean and spread. Run it again to go on after a stop."""

import json
import os
import statistics
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import product
from pathlib import Path
from typing import Any

from reidtools.cli.options import add_config_arguments, config_from
from reidtools.errors import ReIDError
from reidtools.files import write_json, write_text

COLUMNS = ("Rank-1", "Rank-5", "Rank-10", "mAP", "mINP")


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser, count="+")
    parser.add_argument("--work-dir", type=Path, required=True, metavar="FOLDER", help="gets a folder for each run")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], metavar="SEED")
    parser.add_argument("--trials", type=int, metavar="N", help="train the data set's trials 1 to N, as RegDB has 10")
    parser.add_argument("--processes", type=int, default=1, metavar="N", help="processes or GPUs for each run")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="runs at once; they share the cores and GPUs")


def run(args: Namespace) -> None:
    from reidtools.console import format_table

    if min(args.jobs, args.processes) < 1:
        raise ReIDError("--jobs and --processes must be at least 1.")
    names = [Path(config.removeprefix("reidtools::")).stem for config in args.config]
    if len(set(names)) < len(names):
        raise ReIDError("Two of the configs have the same file name, so their runs would share a folder.")
    variants = {
        f"seed{seed}" + (f"_trial{trial}" if trial else ""): [f"randomness.seed={seed}"]
        + ([f"train_dataloader.dataset.trial={trial}"] if trial else [])
        for seed, trial in product(args.seeds, range(1, args.trials + 1) if args.trials else [None])
    }
    runs = [
        Run(args, config, args.work_dir / name / variant, options)
        for config, name in zip(args.config, names, strict=True)
        for variant, options in variants.items()
    ]
    _finish_all(runs, args.jobs)
    scores = {name: [each.scores() for each in runs if each.folder.parent.name == name] for name in names}
    table = format_table(["Config", "Runs", *COLUMNS], [row for name in names for row in _rows(name, scores[name])])
    write_text(args.work_dir / "results.md", table + "\n")
    print(table)


class Run:
    """One training. Building it checks its config, so that a typo stops the sweep before hours are spent."""

    def __init__(self, args: Namespace, config: str, folder: Path, options: list[str]) -> None:
        options = args.cfg_options + options
        cfg = config_from(Namespace(config=config, cfg_options=options, data_root=args.data_root), ("train", "test"))
        self.folder, self.settings = folder, json.loads(json.dumps(cfg.to_dict(), default=repr))
        self.settings_file = folder / "sweep.json"
        if self.settings_file.exists() and json.loads(self.settings_file.read_bytes()) != self.settings:
            raise ReIDError(f"{folder} holds a run with other settings. Give another --work-dir, or delete that one.")
        torchrun = ["-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={args.processes}"]
        self.command = [sys.executable, *(torchrun if args.processes > 1 else []), "-m", "reidtools", "train", config]
        self.command += ["--work-dir", str(folder), "--cfg-options", *options]
        self.command += ["--data-root", args.data_root] if args.data_root else []

    def finish(self, jobs: int) -> None:
        """Train what is left. Beside other jobs it takes its share of the cores, and logs to its folder alone."""
        from reidtools.engine.work_dir import METRICS_FILE, RUN_FILE

        if (self.folder / METRICS_FILE).exists():
            return
        command = self.command + ["--resume"] * (self.folder / RUN_FILE).exists()
        threads = {"OMP_NUM_THREADS": str(max((os.cpu_count() or 1) // jobs, 1))} if jobs > 1 else {}
        write_json(self.settings_file, self.settings)
        print(f"Training in {self.folder}.", flush=True)
        output = subprocess.DEVNULL if jobs > 1 else None
        if subprocess.run(command, env=threads | dict(os.environ), stdout=output, check=False).returncode:
            if not (self.folder / RUN_FILE).exists():  # it never began, so its settings may change
                self.settings_file.unlink()
            raise ReIDError(f"The run in {self.folder} failed. The same command goes on from there.")

    def scores(self) -> dict[str, Any]:
        from reidtools.engine.work_dir import METRICS_FILE

        return json.loads((self.folder / METRICS_FILE).read_bytes())


def _finish_all(runs: list[Run], jobs: int) -> None:
    """`jobs` at a time. After a failure or an interrupt, no further run begins."""
    with ThreadPoolExecutor(jobs) as pool:
        running: set[Future[None]] = set()
        for each in runs:
            if len(running) == jobs:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                for future in done:
                    future.result()
            running.add(pool.submit(each.finish, jobs))
        for future in running:
            future.result()


def _rows(name: str, runs: list[dict[str, Any]]) -> list[list[str]]:
    """A row for each protocol: the mean, and with several runs the sample standard deviation."""
    from reidtools.evaluation.summary import prefixes

    def cell(key: str) -> str:
        values = [scores[key] for scores in runs]
        return f"{statistics.mean(values):.1f}" + (f" ± {statistics.stdev(values):.1f}" if len(runs) > 1 else "")

    return [
        [f"{name} {prefix.rstrip('/')}".strip(), str(len(runs)), *(cell(prefix + column) for column in COLUMNS)]
        for prefix in prefixes(runs[0])
    ]
