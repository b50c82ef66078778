"""Score a trained model on a config's test set."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from reidtools.cli.options import add_config_arguments, add_launcher_argument, config_from


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("checkpoint", help="a model.safetensors or an epoch_N.pth")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the scores as JSON")
    parser.add_argument("--amp", action="store_true", help="embed in mixed precision instead of fp32")
    parser.add_argument("--tta", action="store_true", help="also score with each image averaged with its mirror image")
    parser.add_argument("--rerank", action="store_true", help="also score with k-reciprocal re-ranking")
    parser.add_argument("--cross-rerank", action="store_true", help="the same, seeking neighbours across modalities")
    parser.add_argument("--query-expansion", action="store_true", help="also score with query expansion")
    parser.add_argument("--show-dir", type=Path, metavar="FOLDER", help="write report.html there")
    add_launcher_argument(parser)


def run(args: Namespace) -> None:
    from mmengine.dist import is_main_process

    from reidtools.engine.launch import process_group
    from reidtools.engine.testing import TestJob

    cfg = config_from(args, ("test",))
    cfg.tta |= args.tta
    cfg.test_evaluator.update({key: True for key in ("rerank", "cross_rerank", "query_expansion") if vars(args)[key]})
    if args.amp:
        cfg.test_precision = "auto"
    with process_group(args.launcher):
        job = TestJob.from_config(cfg, args.checkpoint)
        scores = job.run(args.out)
        with_report = args.show_dir and is_main_process()
    if with_report:
        from reidtools.visualization.report import write_report

        write_report(args.show_dir / "report.html", job, scores)
        print(f"The report is in {args.show_dir / 'report.html'}.")
