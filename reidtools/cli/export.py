"""Export a model to ONNX, and check the export against PyTorch."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model.safetensors")
    parser.add_argument("out", metavar="OUT.onnx")
    parser.add_argument("--data-root", metavar="IMAGES", help="a folder or table of your images, to check on")
    parser.add_argument("--int8", action="store_true", help="quantise the image backbone, calibrated on --data-root")


def run(args: Namespace) -> None:
    from reidtools.apis.export import export
    from reidtools.console import format_table

    report = export(args.model, args.out, args.data_root, args.int8)
    print(format_table(["Against PyTorch", "Value"], [(name, f"{value:.6g}") for name, value in report.items()]))
    print(f"The model is in {args.out}.")
