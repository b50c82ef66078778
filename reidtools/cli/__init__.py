"""The `reidtools` command. Each subcommand imports its work when it runs, so that `--help` is quick."""

import argparse
import sys
from collections.abc import Sequence

from reidtools import __version__
from reidtools.cli import check_data, demo, sweep, test, train
from reidtools.errors import ReIDError

COMMANDS = {
    "demo": demo,
    "train": train,
    "test": test,
    "sweep": sweep,
    "check-data": check_data,
}


EXTRAS = {"open_clip": "text"}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("reidtools", description="Re-identification from RGB, infrared and text.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    args = parser.parse_args(arguments)
    try:
        COMMANDS[args.command].run(args)
    except ReIDError as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        sys.exit(f"error: this needs {error.name}. Install reidtools with its [{EXTRAS[error.name]}] extra.")
    except KeyboardInterrupt:
        sys.exit(130)
