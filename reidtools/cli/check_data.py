"""Count a config's data and list every problem in it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from reidtools.cli.options import add_config_arguments, config_from
from reidtools.errors import ReIDError


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--sheet", type=Path, metavar="FILE.png", help="save a picture of augmented training batches")


def run(args: Namespace) -> None:
    from reidtools.config import dataset_settings
    from reidtools.console import format_table
    from reidtools.engine.audit import Audit
    from reidtools.visualization.pictures import save_batch_sheet

    cfg = config_from(args, ("train", "test"))
    apart = dataset_settings(cfg, "train") != dataset_settings(cfg, "test")
    audits = [Audit(cfg, stages) for stages in ([("train",), ("test",)] if apart else [("train", "test")])]
    for audit in audits:
        for table in audit.tables():
            print(format_table(*table), end="\n\n")
        print(*audit.notes, *audit.problems, sep="\n")
    if count := sum(len(audit.problems) for audit in audits):
        raise ReIDError(f"The data has {count} problem(s), listed above.")
    print("No problem found.")
    if args.sheet and audits[0].loader:
        save_batch_sheet(args.sheet, audits[0].loader)
        print(f"Augmented batches are in {args.sheet}.")
