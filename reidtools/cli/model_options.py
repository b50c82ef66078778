"""The arguments that commands with a trained model share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reidtools.apis.inferencer import ReIDInferencer


def add_model_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model.safetensors or an exported .onnx")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument("--precision", choices=("auto", "bf16", "fp16", "fp32"), default="auto")


def add_image_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", nargs="*", help="image files, folders or tables")
    parser.add_argument(
        "--modality", default="rgb", help="rgb or ir, where no table or folder name says (default: rgb)"
    )
    parser.add_argument("--split", choices=("train", "val", "query", "gallery", "test"), help="take only these rows")


def model_from(args: Namespace) -> ReIDInferencer:
    from reidtools.apis.inferencer import ReIDInferencer

    return ReIDInferencer(args.model, args.device, args.precision, show_progress=True)
