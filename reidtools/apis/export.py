"""Exporting a model to ONNX, and checking the export against PyTorch before it is kept."""

import json
import random
import tempfile
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import numpy as np
import onnx

from reidtools.apis import onnx_graph
from reidtools.apis.folding import fold_batch_norm
from reidtools.apis.inferencer import ReIDInferencer
from reidtools.apis.sources import Item, distinct_images, find_items
from reidtools.datasets.readers.vocabulary import modality_named
from reidtools.datasets.synthetic import draw_data_set
from reidtools.errors import ReIDError
from reidtools.evaluation import evaluate
from reidtools.files import atomic_write
from reidtools.models.model_file import FORMAT_VERSION, METADATA_KEY, StoredModel

CHECKED_BATCH_SIZES = (1, 3, 8)
CHECKED_IMAGES, CALIBRATION_IMAGES, SCORED_IMAGES = 8, 128, 1000
LEAST_COSINE = 0.9999
CONTRACT = {
    "image": "uint8 (batch, height, width, 3), RGB, resized bilinearly to input_size; the graph normalises it",
    "modality": "int64 (batch,), 0 for RGB and 1 for infrared",
    "text": "int64 (batch, up to 77), CLIP token ids with start and end tokens, padded with zeros",
    "outputs": "float32 (batch, width), unit rows; their dot product is the score",
}
_SENTENCES = ["red", "a man in a blue coat", "A woman with long hair wears a white shirt and carries a black bag."]


def export(
    model: str | Path, out: str | Path, images: str | Path | None = None, int8: bool = False
) -> dict[str, float]:
    """Write `out`, and return how it compares with PyTorch in fp32.

    Args:
        images: A folder or table of your images, to check on, and with `int8` to calibrate on. Without it, the
            check runs on synthetic ones.
    """
    if int8 and images is None:
        raise ReIDError("int8 is calibrated on your own images. Name their folder or table with --data-root.")
    if Path(out).suffix.lower() != ".onnx":
        raise ReIDError(f"The output {out} must end in .onnx.")
    with tempfile.TemporaryDirectory() as scratch:
        if images is None:
            draw_data_set(images := Path(scratch), "rgbir", identities=2)
        items = find_items([images])
        reference, candidate = ReIDInferencer(model, "cpu", "fp32"), Path(scratch, "candidate.onnx")
        network = StoredModel.read(model).build()
        fold_batch_norm(network)
        inputs = onnx_graph.graph_inputs(network)
        graphs = {name: onnx_graph.trace(network, names) for name, names in inputs.items()}
        meta = dict(format_version=FORMAT_VERSION, input_size=network.input_size, encoders=inputs, contract=CONTRACT)

        def write_candidate(fingerprint: str) -> ReIDInferencer:
            whole = onnx_graph.side_by_side(graphs)
            onnx.helper.set_model_props(whole, {METADATA_KEY: json.dumps(meta | {"fingerprint": fingerprint})})
            candidate.write_bytes(whole.SerializeToString())
            return ReIDInferencer(candidate)

        shuffled = distinct_images(items)
        random.Random(0).shuffle(shuffled)
        exported = write_candidate(reference.backend.fingerprint)
        report = {"lowest cosine, fp32": float(np.min(list(_cosines(reference, exported, shuffled[:CHECKED_IMAGES]))))}
        if not report["lowest cosine, fp32"] >= LEAST_COSINE:
            raise ReIDError(f"The export of {model} does not match PyTorch ({report}), so {out} was not written.")
        if int8:
            chosen = shuffled[:CALIBRATION_IMAGES]
            modalities = [modality_named(item.modality) for item in chosen]
            batches = reference.image_batches([item.path for item in chosen], modalities)
            graphs["image"] = onnx_graph.quantise(graphs["image"], batches)
            # Its embeddings are not the model's own, so it may not share an index with it.
            exported = write_candidate(sha256(graphs["image"].SerializeToString()).hexdigest())
            report |= _cost_of_int8(reference, exported, items, {item.path for item in chosen})
        with atomic_write(Path(out)) as stream:
            stream.write(candidate.read_bytes())
    return report


def _embed(model: ReIDInferencer, items: list[Item]) -> np.ndarray:
    return model.embed([item.path for item in items], [item.modality for item in items])


def _cosines(reference: ReIDInferencer, exported: ReIDInferencer, items: list[Item]) -> Iterator[float]:
    wanted = _embed(reference, items)
    for exported.batch_size in CHECKED_BATCH_SIZES:
        yield from (wanted * _embed(exported, items)).sum(axis=1)
    if "text" in reference.backend.encoders:
        for sentences in (_SENTENCES[:1], _SENTENCES):
            yield from (reference.embed_text(sentences) * exported.embed_text(sentences)).sum(axis=1)


def _cost_of_int8(
    reference: ReIDInferencer, exported: ReIDInferencer, items: list[Item], calibrated_on: set[str]
) -> dict[str, float]:
    """Cosines to fp32 and, where there are identities, the mAP of both, on images outside the calibration if any.

    Captions query the images if the model reads them; otherwise each image queries the rest.
    """
    unseen = [item for item in items if item.path not in calibrated_on]
    items = sorted(unseen if len(unseen) >= len(calibrated_on) else items, key=lambda item: item.identity)
    items = items[:SCORED_IMAGES]
    images = distinct_images(items)
    vectors = {"fp32": _embed(reference, images), "int8": _embed(exported, images)}
    cosines = (vectors["fp32"] * vectors["int8"]).sum(axis=1)
    report = {"images compared": len(images), "mean cosine, int8": cosines.mean(), "lowest cosine, int8": cosines.min()}
    names, own = [item.identity for item in images], np.arange(len(images))
    by_text = "text" in reference.backend.encoders and all(item.caption for item in items)
    if all(names) and (by_text or len(set(names)) < len(names)):
        texts = reference.embed_text([item.caption for item in items]) if by_text else None
        for name, gallery in vectors.items():
            scores = (
                evaluate(gallery, gallery, names, names, own, own)
                if texts is None
                else evaluate(texts, gallery, [item.identity for item in items], names)
            )
            report[f"mAP, {name}"] = scores["mAP"]
    return {name: float(value) for name, value in report.items()}
