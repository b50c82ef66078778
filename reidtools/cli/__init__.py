"""The `reidtools` command. Each subcommand imports its work when it runs, so that `--help` is quick."""

import argparse
import os
import sys
from collections.abc import Sequence

from reidtools import __version__
from reidtools.cli import check_data, demo, embed, export, index, search, serve, sweep, test, train
from reidtools.errors import ReIDError

COMMANDS = {
    "demo": demo,
    "train": train,
    "test": test,
    "sweep": sweep,
    "check-data": check_data,
    "embed": embed,
    "index": index,
    "search": search,
    "serve": serve,
    "export": export,
}

EXTRAS = {
    "open_clip": "text",
    "faiss": "faiss",
    "gradio": "serve",
    "pytorch_metric_learning": "metric-learning",
    **dict.fromkeys(("onnx", "onnxruntime", "onnxscript"), "export"),
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("reidtools", description="Re-identification from RGB, infrared and text.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or arguments[0] not in COMMANDS:
        parser.parse_args(arguments)  # help, the version or an error, and then it exits
    try:
        # Intermixed, so that files may follow options.
        COMMANDS[arguments[0]].run(commands.choices[arguments[0]].parse_intermixed_args(arguments[1:]))
    except ReIDError as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        sys.exit(f"error: this needs {error.name}. Install reidtools with its [{EXTRAS[error.name]}] extra.")
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os._exit(141)
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"error: {error.filename}: {error.strerror}.")
    except KeyboardInterrupt:
        sys.exit(130)
