"""Write the embeddings of images or sentences to an .npz file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from reidtools.cli.model_options import add_image_arguments, add_model_arguments, model_from
from reidtools.errors import ReIDError
from reidtools.files import atomic_write


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser)
    add_image_arguments(parser)
    parser.add_argument("--text", action="append", metavar="SENTENCE", help="in place of images; may be repeated")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.npz")


def run(args: Namespace) -> None:
    import numpy as np

    from reidtools.apis.sources import distinct_images, find_items

    if bool(args.images) == bool(args.text):
        raise ReIDError("Give either images or --text.")
    if args.out.suffix != ".npz":
        raise ReIDError(f"The output {args.out} must end in .npz.")
    if args.text:
        arrays = dict(embedding=model_from(args).embed_text(args.text), text=args.text)
    else:
        paths, names, modalities, _ = zip(
            *distinct_images(find_items(args.images, args.modality, args.split)), strict=True
        )
        arrays = dict(embedding=model_from(args).embed(paths, modalities), path=paths, identity=names)
    with atomic_write(args.out) as stream:
        np.savez(stream, **arrays)
    print(f"{len(arrays['embedding'])} embeddings are in {args.out}.")
