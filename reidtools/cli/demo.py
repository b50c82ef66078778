"""Draw a small synthetic data set, train on it, and picture the matches for identities that training never saw."""

from argparse import ArgumentParser, Namespace
from itertools import count
from pathlib import Path

TASKS = ("rgbir", "text", "vehicle")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--task", choices=TASKS, default=TASKS[0], help="which method to show (default: %(default)s)")
    parser.add_argument("--work-dir", type=Path, metavar="FOLDER", help="default: a new folder in work_dirs/")


def run(args: Namespace) -> None:
    from reidtools.config import load_config, set_data_root
    from reidtools.datasets.synthetic import draw_data_set
    from reidtools.engine.training import TrainingJob
    from reidtools.engine.work_dir import exclusive, starting_point
    from reidtools.visualization.pictures import save_ranked_matches

    numbered = (Path(f"work_dirs/demo_{args.task}_{number}") for number in count(1))
    folder = args.work_dir or next(folder for folder in numbered if not folder.exists())
    starting_point(folder, resume=False)
    print(f"Drawing a synthetic data set in {folder / 'synthetic'}. Its scores say nothing about real images.")
    draw_data_set(folder / "synthetic", args.task)
    cfg = load_config(f"reidtools::demo/{args.task}.py", {"work_dir": str(folder)})
    set_data_root(cfg, folder / "synthetic", ("train",))
    job = TrainingJob(cfg)
    with exclusive(folder):
        scores = job.run(starting_point(folder, resume=False))
    assert job.test is not None
    size = (96, 96) if args.task == "vehicle" else (128, 64)
    save_ranked_matches(folder / "matches.png", job.test.metric, size, "Synthetic data, unseen identities")
    chance = 100 / job.data.counts()["test"]["identities"]
    print(f"Rank-1 is {scores['Rank-1']:.1f}% on unseen synthetic identities; guessing gives about {chance:.1f}%.")
    print(f"The ranked matches are in {folder / 'matches.png'}.")
