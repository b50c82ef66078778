"""Time ResNet-50 embedding from image files, beside Torchreid's FeatureExtractor, at batch 1 and 64."""

import argparse
import tempfile
from pathlib import Path

import torch
from measure import in_fresh_process, measure, print_table, use_peer

from reidtools import ReIDInferencer, find_items
from reidtools.apis.export import export
from reidtools.models.model_file import StoredModel

IMAGES = 64


def rates(paths: list[str], model: Path, precision: str, peer: Path | None) -> list[float]:
    """Images a second when called with one path at a time, and with all 64: the peer's if it is given."""
    if peer:
        use_peer(peer)
        from torchreid.models import build_model
        from torchreid.utils import FeatureExtractor

        with tempfile.NamedTemporaryFile() as weights:  # random ones, so that it downloads nothing
            torch.save(build_model("resnet50", 1, pretrained=False).state_dict(), weights.name)
            size, device = StoredModel.read(model).spec["input_size"], "cuda" if torch.cuda.is_available() else "cpu"
            embed = FeatureExtractor("resnet50", weights.name, size, device=device, verbose=False)
    else:
        embed = ReIDInferencer(model, precision=precision).embed
    one_by_one = measure(lambda: [embed([path])[0, 0].item() for path in paths[:32]], repeats=2)
    together = measure(lambda: embed(paths)[0, 0].item(), repeats=2)
    return [32 / one_by_one.seconds, len(paths) / together.seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a trained ResNet-50 with last_stride=2, as the peer's has")
    parser.add_argument("images", help="a folder or table of real crops; with identities, int8's mAP is reported")
    parser.add_argument("--torchreid", type=Path, required=True, metavar="CHECKOUT")
    args = parser.parse_args()
    paths = [item.path for item in find_items([args.images])[:IMAGES]]
    with tempfile.TemporaryDirectory() as folder:
        fp32, int8 = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        in_fresh_process(export, args.model, fp32, args.images)
        report = in_fresh_process(export, args.model, int8, args.images, True)
        peer = in_fresh_process(rates, paths, args.model, "fp32", args.torchreid)
        rows = [["Torchreid", *(f"{rate:.1f}" for rate in peer)]]
        for name, model, precision in (
            ("default", args.model, "auto"),
            ("precision='fp32'", args.model, "fp32"),
            ("ONNX fp32", fp32, "fp32"),
            ("ONNX int8", int8, "fp32"),
        ):
            own = in_fresh_process(rates, paths, model, precision, None)
            rows.append([name, *(f"{rate:.1f} ({rate / other:.1f}x)" for rate, other in zip(own, peer, strict=True))])
    print_table(["Images/s", "Batch 1", f"Batch {IMAGES}"], rows)
    print_table(["Against PyTorch", "Value"], [[name, f"{value:.7g}"] for name, value in report.items()])


if __name__ == "__main__":
    main()
