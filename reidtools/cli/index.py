"""Embed a gallery into an index file, or add to one."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from reidtools.cli.model_options import add_image_arguments, add_model_arguments, model_from
from reidtools.errors import ReIDError


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add_image_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="INDEX", help="it is added to if it exists")
    parser.add_argument("--approximate", action="store_true", help="search with FAISS, for large galleries")
    parser.add_argument("--calibrate", metavar="HELD_OUT", help='a folder or table to set the "no match" threshold on')
    parser.add_argument("--calibrate-split", choices=("val", "query", "gallery", "test"), help="take only these rows")
    parser.add_argument("--false-match-rate", type=float, default=0.01, help="of strangers (default: %(default)s)")


def run(args: Namespace) -> None:
    from filelock import FileLock

    from reidtools.apis.index import GalleryIndex
    from reidtools.apis.sources import find_items

    if not args.images and not args.out.exists():
        raise ReIDError("Name the images to index.")
    items = find_items(args.images, args.modality, args.split) if args.images else []
    probes = find_items([args.calibrate], args.modality, args.calibrate_split) if args.calibrate else []
    model = model_from(args)
    with FileLock(args.out.with_name(f".{args.out.name}.lock")):  # two additions at once would lose one
        index = GalleryIndex.load(args.out, model) if args.out.exists() else GalleryIndex(model)
        embedded = index.add(items)
        if args.approximate:
            index.make_approximate()
        index.save(args.out)  # a calibration that fails must not cost the embedding
        print(f"Embedded {embedded} images; {args.out} holds {len(index)}.")
        if probes:
            index.calibrate(probes, args.false_match_rate)
            index.save(args.out)
    for kind, threshold in index.thresholds.items():
        print(f"{kind} queries match above {threshold:.4f}, as about {index.false_match_rate:.2%} of strangers will.")
