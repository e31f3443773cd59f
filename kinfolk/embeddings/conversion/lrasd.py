"""LR-ASD (Liao et al., 2025), from the makers' checkpoint: one logit of speaking for each frame."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from kinfolk.embeddings.conversion.checkpoint import read_checkpoint
from kinfolk.embeddings.conversion.graph import Graph, Value

_EPSILON = 1e-3
_GREY_MEAN, _GREY_SPREAD = 0.4161 * 255, 0.1688 * 255
_HIDDEN = 64


def convert(original: Path) -> onnx.ModelProto:
    graph = Graph(read_checkpoint(original))
    seen = _visual_encoder(graph, graph.input("mouths", "frames", 1, "side", "side"))
    heard = _audio_encoder(graph, graph.input("cepstra", 1, 1, 13, "steps"))
    both = _attend(graph, "model.fusion", heard, seen)
    ways = _recur(graph, both, "forward"), _recur(graph, both, "backward")
    state = _attend(graph, "model.detector.attention", *ways)
    silent, speaking = graph.weights["lossAV.FC.weight"]
    bias = np.diff(graph.weights["lossAV.FC.bias"])
    return graph.model(graph("Add", graph("MatMul", state, speaking - silent), bias))


def _visual_encoder(graph: Graph, x: Value) -> Value:
    """Its 3-D convolutions go over space or over time, so each is a 2-D one, which runs faster."""
    x = graph("Div", graph("Sub", x, _GREY_MEAN), _GREY_SPREAD)
    for number in (1, 2, 3):
        block = f"model.visualEncoder.block{number}"
        if number > 1:
            x = graph("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        x = _layer(graph, x, block, "s_1", flat_axis=2, stride=2 if number == 1 else 1)
        frames = _layer(graph, x, block, "s_2", flat_axis=2)
        x = graph("Unsqueeze", graph("Reshape", frames, [0, 0, -1]), [0])
        x = graph("Transpose", x, perm=[0, 2, 1, 3])  # One picture, of frames × pixels.
        for name in ("t_1", "t_2"):
            x = _layer(graph, x, block, name, flat_axis=4)
        x = graph("Reshape", graph("Transpose", x, perm=[0, 2, 1, 3]), graph("Shape", frames))
    return graph("Flatten", graph("GlobalMaxPool", x))


def _audio_encoder(graph: Graph, x: Value) -> Value:
    for number in (1, 2, 3):
        if number > 1:
            x = graph("MaxPool", x, kernel_shape=[1, 3], strides=[1, 2], pads=[0, 1, 0, 1])
        for name in ("m_1", "m_2", "t_1", "t_2"):
            x = _layer(graph, x, f"model.audioEncoder.block{number}", name)
    return graph("Transpose", graph("ReduceMean", x, axes=[0, 2], keepdims=0))


def _layer(
    graph: Graph, x: Value, block: str, name: str, flat_axis: int | None = None, stride: int = 1
) -> Value:
    kernel = graph.weights[f"{block}.{name}.weight"]
    kernel = kernel if flat_axis is None else kernel.squeeze(flat_axis)
    pads = [side // 2 for side in kernel.shape[2:]] * 2
    x = graph("Conv", x, kernel, pads=pads, strides=[stride, stride])
    return graph("Relu", graph.batch_norm(x, f"{block}.{name.replace('_', '_norm_')}", _EPSILON))


def _attend(graph: Graph, layer: str, first: Value, second: Value) -> Value:
    x = graph("Concat", first, second, axis=1)
    mixed = graph("MatMul", x, graph.weights[f"{layer}.attention.weight"][..., 0].T)
    return graph("Mul", x, graph("Sigmoid", graph.batch_norm(mixed, f"{layer}.bn", _EPSILON)))


def _recur(graph: Graph, x: Value, way: str) -> Value:
    def gates(name: str) -> NDArray[Any]:
        """ONNX wants the update gate before the reset gate."""
        stacked = graph.weights[f"model.detector.gru_{way}.{name}_l0"]
        return np.concatenate(np.array(np.split(stacked, 3))[[1, 0, 2]])[None]

    states = graph(
        "GRU",
        graph("Unsqueeze", x, [1]),
        gates("weight_ih"),
        gates("weight_hh"),
        np.hstack([gates("bias_ih"), gates("bias_hh")]),
        hidden_size=_HIDDEN,
        linear_before_reset=1,
        direction="forward" if way == "forward" else "reverse",
    )
    return graph("Reshape", states, [-1, _HIDDEN])
