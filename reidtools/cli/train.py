"""Train a config, then write its model file and its test scores."""

from argparse import ArgumentParser, Namespace

from reidtools.cli.options import add_config_arguments, add_launcher_argument, config_from


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--work-dir", metavar="FOLDER", help="where results go (default: work_dirs/<config name>)")
    parser.add_argument(
        "--resume",
        nargs="?",
        const=True,
        default=False,
        metavar="FILE",
        help="go on from the latest checkpoint, or FILE",
    )
    parser.add_argument("--amp", action="store_true", help="mixed precision, even if the config fixes fp32")
    parser.add_argument("--no-validate", action="store_true", help="score nothing, during training or after it")
    add_launcher_argument(parser)


def run(args: Namespace) -> None:
    from reidtools.engine.launch import process_group
    from reidtools.engine.training import train

    cfg = config_from(args, ("train", "test"))
    cfg.work_dir = args.work_dir or cfg.work_dir
    if args.amp and cfg.precision == "fp32":
        cfg.precision = "auto"
    with process_group(args.launcher):
        train(cfg, args.resume, validate=not args.no_validate)
