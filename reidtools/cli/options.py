"""The arguments that commands with a config share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from reidtools.errors import ReIDError

if TYPE_CHECKING:
    from mmengine.config import Config


def add_config_arguments(parser: ArgumentParser, count: str | None = None) -> None:
    parser.add_argument("config", nargs=count, help="a config file, or a shipped one: reidtools::custom/image_r18.py")
    parser.add_argument("--data-root", metavar="FOLDER", help="the data set's folder")
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="override settings, such as train_cfg.max_epochs=5 model.input_size=[256,128] model.losses.pef=None",
    )


def add_launcher_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--launcher", choices=("none", "pytorch", "slurm"), default="none", help="who starts the ranks")


def parse_options(pairs: Sequence[str]) -> dict[str, Any]:
    from mmengine.config import DictAction

    parsed = Namespace(options=None)
    for pair in pairs:
        try:
            DictAction([], "options")(None, parsed, [pair])
        except ValueError, AssertionError:
            raise ReIDError(f"Cannot read the option '{pair}'. Write KEY=VALUE, with no spaces.") from None
    return parsed.options or {}


def config_from(args: Namespace, stages: tuple[str, ...]) -> Config:
    """The config with the command's overrides. `--data-root` is for the data sets of `stages`."""
    from reidtools.config import load_config, set_data_root

    cfg = load_config(args.config, parse_options(args.cfg_options))
    if args.data_root:
        set_data_root(cfg, args.data_root, stages)
    return cfg
