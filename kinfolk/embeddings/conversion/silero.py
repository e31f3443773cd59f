"""Silero, rebuilt to take many windows of one stream in one call."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

from kinfolk.embeddings.conversion.graph import Graph


def convert(original: Path) -> onnx.ModelProto:
    weights = {
        tensor.name.removeprefix("model."): numpy_helper.to_array(tensor)
        for tensor in onnx.load(original).graph.initializer
    }
    weights |= {name: kernel[:, :, None] for name, kernel in weights.items() if kernel.ndim == 3}
    graph = Graph(weights)
    # With the windows as the rows of one picture, each layer's weights are read only once.
    x = graph("Unsqueeze", graph.input("windows", "count", 576), [0, 1])
    x = graph("Pad", x, [0, 0, 0, 0, 0, 0, 0, 64], mode="reflect")
    x = graph("Conv", x, weights["stft.forward_basis_buffer"], strides=[1, 128])
    x = graph("Sqrt", graph("Add", *graph.several(2, "Split", graph("Mul", x, x), axis=1)))
    for layer, stride in enumerate((1, 2, 2, 1)):
        x = graph("Relu", graph.convolve(x, f"encoder.{layer}.reparam_conv", [1, stride]))

    def gates(name: str) -> NDArray[Any]:
        """PyTorch orders them input, forget, cell, output; ONNX input, output, forget, cell."""
        parts = np.split(weights[f"decoder.rnn.{name}"], 4)
        return np.concatenate([parts[i] for i in (0, 3, 1, 2)])[np.newaxis]

    x, hidden, cell = graph.several(
        3,
        "LSTM",
        graph("Reshape", graph("Transpose", x), [-1, 1, 128]),
        gates("weight_ih"),
        gates("weight_hh"),
        np.hstack([gates("bias_ih"), gates("bias_hh")]),
        "",
        graph.input("hidden", 1, 1, 128),
        graph.input("cell", 1, 1, 128),
        hidden_size=128,
    )
    x = graph("Relu", graph("Reshape", x, [-1, 128, 1, 1]))
    x = graph("Sigmoid", graph.convolve(x, "decoder.decoder.2"))
    return graph.model(graph("Reshape", x, [-1]), hidden, cell)
