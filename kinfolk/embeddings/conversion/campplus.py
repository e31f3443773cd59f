"""CAM++ (Wang et al., Interspeech 2023), built round the weights of its PyTorch checkpoint."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from kinfolk.embeddings.conversion.checkpoint import read_checkpoint
from kinfolk.embeddings.conversion.graph import Graph, Value

_BLOCKS = ((12, 1), (24, 2), (16, 2))
"""The layers in each dense block, and their dilation."""
_GROWTH = 32
"""The channels that each of those layers adds."""
_SEGMENT_STEPS = 100


def convert(original: Path) -> onnx.ModelProto:
    weights = read_checkpoint(original)
    # onnxruntime fuses and vectorises only 2-D layers, so time is a picture of one row.
    graph = Graph({name: w[:, :, None] if w.ndim == 3 else w for name, w in weights.items()})
    x = _head(graph, graph.input("bands", 1, 1, 80, "frames"))
    x = _activate(graph, graph.convolve(x, "xvector.tdnn.linear", [1, 2]), "xvector.tdnn.nonlinear")
    steps = graph("Gather", graph("Shape", x), 3)
    segments = _segments(graph, steps)
    for block, (layers, dilation) in enumerate(_BLOCKS, 1):
        for layer in range(1, layers + 1):
            grown = _dense(graph, x, f"xvector.block{block}.tdnnd{layer}", dilation, segments)
            x = graph("Concat", x, grown, axis=1)
        transit = f"xvector.transit{block}"
        x = graph.convolve(_activate(graph, x, f"{transit}.nonlinear"), f"{transit}.linear")
    x = _statistics(graph, _activate(graph, x, "xvector.out_nonlinear"), steps)
    x = graph.convolve(x, "xvector.dense.linear")
    return graph.model(graph.batch_norm(x, "xvector.dense.nonlinear.batchnorm"))


def _head(graph: Graph, x: Value) -> Value:
    """Convolve over bands and time, halving the bands three times."""
    halve = [2, 1]

    def step(x: Value, layer: str, number: int, strides: Sequence[int] | None = None) -> Value:
        x = graph.convolve(x, f"{layer}.conv{number}", strides)
        return graph.batch_norm(x, f"{layer}.bn{number}")

    def residual(x: Value, layer: str, past: Value, strides: Sequence[int] | None) -> Value:
        x = step(graph("Relu", step(x, layer, 1, strides)), layer, 2)
        return graph("Relu", graph("Add", x, past))

    x = graph("Relu", step(x, "head", 1))
    for stage in ("head.layer1", "head.layer2"):
        past = graph.convolve(x, f"{stage}.0.shortcut.0", halve)
        x = residual(x, f"{stage}.0", graph.batch_norm(past, f"{stage}.0.shortcut.1"), halve)
        x = residual(x, f"{stage}.1", x, None)
    return graph("Reshape", graph("Relu", step(x, "head", 2, halve)), [1, 320, 1, -1])


def _segments(graph: Graph, steps: Value) -> Value:
    """Return the matrix that spreads one value for each segment over that segment's steps."""
    own = graph("Div", graph("Range", 0, steps, 1), _SEGMENT_STEPS)
    every = graph("Unsqueeze", graph("Range", 0, graph("Add", graph("Gather", own, -1), 1), 1), [1])
    return graph("Cast", graph("Equal", every, own), to=onnx.TensorProto.FLOAT)


def _dense(graph: Graph, x: Value, layer: str, dilation: int, segments: Value) -> Value:
    """Make new channels, masked by the context of the whole clip and of their segment."""
    mask = f"{layer}.cam_layer.linear"
    x = graph.convolve(_activate(graph, x, f"{layer}.nonlinear1"), f"{layer}.linear1")
    x = _activate(graph, x, f"{layer}.nonlinear2")
    size = [1, _SEGMENT_STEPS]
    near = graph("AveragePool", x, kernel_shape=size, strides=size, pads=[0, 0, 0, size[1] - 1])
    context = graph("Add", near, graph("GlobalAveragePool", x))
    context = graph.convolve(graph("Relu", graph.convolve(context, f"{mask}1")), f"{mask}2")
    gate = graph("MatMul", graph("Sigmoid", context), segments)
    local = graph.convolve(x, f"{mask}_local", dilation=dilation)
    # This layer changes no value, but keeps the block in the layout in which convolutions run.
    return graph("Conv", graph("Mul", local, gate), np.ones((_GROWTH, 1, 1, 1)), group=_GROWTH)


def _statistics(graph: Graph, x: Value, steps: Value) -> Value:
    """Return each channel's mean and sample standard deviation over time."""
    mean = graph("GlobalAveragePool", x)
    squares = graph("ReduceSumSquare", graph("Sub", x, mean), axes=[3])
    freedom = graph("Cast", graph("Sub", steps, 1), to=onnx.TensorProto.FLOAT)
    return graph("Concat", mean, graph("Sqrt", graph("Div", squares, freedom)), axis=1)


def _activate(graph: Graph, x: Value, layer: str) -> Value:
    return graph("Relu", graph.batch_norm(x, f"{layer}.batchnorm"))
