"""A model's encoders as ONNX graphs, in fp32 or int8."""

import logging
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, cast

import onnx
import torch
from onnx import ModelProto, compose
from onnxruntime.quantization import CalibrationDataReader, CalibrationMethod, QuantType, quantize_static
from onnxscript import opset18
from torch import Tensor, nn

from reidtools.apis.backends import Arrays
from reidtools.datasets.captions import CONTEXT_LENGTH, END
from reidtools.models import ReIDModel
from reidtools.models.encoder import Encoder


class Descriptor(nn.Module):
    def __init__(self, model: ReIDModel, names: Sequence[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model.embed(self.names[0], dict(zip(self.names, inputs, strict=True)))


def graph_inputs(model: ReIDModel) -> dict[str, list[str]]:
    """For each encoder its own input, then `modality` if one of its stages reads that."""
    return {name: [name, *({"modality"} & cast(Encoder, each).reads)] for name, each in model.encoders.items()}


def trace(model: ReIDModel, names: Sequence[str]) -> ModelProto:
    """The graph of the encoder `names[0]`, with any batch size and any text length."""
    batch = torch.export.Dim(f"{names[0]}_batch")
    examples = {
        "image": (torch.zeros(3, *model.input_size, 3, dtype=torch.uint8), {0: batch}),
        "modality": (torch.zeros(3, dtype=torch.int64), {0: batch}),
        "text": (torch.full((3, 9), END), {0: batch, 1: torch.export.Dim("tokens", max=CONTEXT_LENGTH)}),
    }
    tensors, shapes = zip(*map(examples.__getitem__, names), strict=True)
    with _quietly():
        program = torch.onnx.export(
            Descriptor(model, names).eval(),
            tensors,
            input_names=names,
            output_names=[f"{names[0]}_embedding"],
            dynamic_shapes=(shapes,),
            opset_version=18,
            custom_translation_table={torch.ops.aten.sort.stable: _stable_sort},
            verbose=False,
        )
    assert program is not None
    return program.model_proto


def _stable_sort(self: Any, stable: bool = True, dim: int = -1, descending: bool = False) -> Any:
    """ONNX's TopK puts the lower index first in a tie, so it is a stable sort."""
    return opset18.TopK(self, opset18.Shape(self, start=dim, end=dim + 1 or None), axis=dim, largest=descending)


class _Batches(CalibrationDataReader):
    def __init__(self, batches: Iterable[Arrays]) -> None:
        self.batches = iter(batches)

    def get_next(self) -> Arrays | None:
        return next(self.batches, None)


def quantise(graph: ModelProto, batches: Iterable[Arrays]) -> ModelProto:
    """An image graph with its backbone in int8, calibrated on `batches`. Pooling and heads stay in fp32."""
    backbone = [node for node in graph.graph.node if any(".backbone" in each.value for each in node.metadata_props)]
    is_transformer = any(node.op_type == "LayerNormalization" for node in backbone)
    # A transformer's residual stream has outliers that eight bits cannot hold, so only its products are converted.
    kinds = ["MatMul", "Gemm"] if is_transformer else ["Conv", "Add", "Relu", "MaxPool"]
    names = [each.name for each in graph.graph.input]
    with tempfile.TemporaryDirectory() as folder, _quietly():
        quantize_static(
            graph,
            path := Path(folder, "int8.onnx"),
            _Batches({name: batch[name] for name in names} for batch in batches),
            op_types_to_quantize=kinds,
            nodes_to_quantize=[node.name for node in backbone if node.op_type in kinds],
            per_channel=True,
            # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
            reduce_range=True,
            activation_type=QuantType.QUInt8,
            calibrate_method=CalibrationMethod.MinMax,
            extra_options={"CalibMovingAverage": True, "MatMulConstBOnly": True},
        )
        return onnx.load(path)


def side_by_side(graphs: dict[str, ModelProto]) -> ModelProto:
    """One file's graph, in which the encoders share nothing."""
    parts = []
    for name, graph in graphs.items():
        for node in graph.graph.node:
            node.ClearField("metadata_props")  # stack traces, with the paths of this machine
        graph.graph.ClearField("metadata_props")
        graph.ClearField("metadata_props")
        parts.append(compose.add_prefix(graph, f"{name}/", rename_inputs=False, rename_outputs=False))
    return reduce(lambda first, second: compose.merge_models(first, second, io_map=[]), parts)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantiser log advice for their own developers; the export checks its result anyway."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
