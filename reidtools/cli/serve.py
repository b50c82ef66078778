"""Serve a search page over an index, to this machine only."""

from argparse import ArgumentParser, Namespace

from reidtools.cli.model_options import add_model_arguments, model_from


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("index")
    parser.add_argument("--port", type=int, default=7860)


def run(args: Namespace) -> None:
    from reidtools.apis.index import GalleryIndex
    from reidtools.visualization.search_page import launch

    model = model_from(args)
    model.show_progress = False
    launch(GalleryIndex.load(args.index, model), args.port).block_thread()
