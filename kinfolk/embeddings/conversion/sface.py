"""SFace, without onnxruntime's slow PRelu, and with its last layer in 8 bits."""

from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from kinfolk.embeddings.conversion.graph import Graph, Value
from kinfolk.embeddings.conversion.quantised import attributes, unpack

_LARGEST_WEIGHT = 63
"""With more than 7 bits, the sums overflow on processors that have AVX2 but not VNNI."""


def convert(original: Path) -> onnx.ModelProto:
    constants, nodes = unpack(onnx.load(original).graph)
    graph = Graph()
    x = graph.input("face", 1, 3, 112, 112)
    gain = None
    for node in nodes:  # The network is one chain.
        if node.op_type in ("Constant", "Dropout"):
            continue
        weights, settings = [constants[name] for name in node.input[1:]], attributes(node)
        if gain is not None and node.op_type == "Conv":
            weights[0] = weights[0] * (gain.swapaxes(0, 1) if settings["group"] == 1 else gain)
        elif gain is not None:
            x = graph("Mul", x, gain.swapaxes(0, 1))
        gain = None
        if node.op_type == "PRelu":
            # It is gain × (relu(x) + x × slope / gain), and the next layer takes over the gain.
            slope = weights[0].reshape(-1, 1, 1, 1)
            gain = 1 - slope
            x = graph("Add", graph("Relu", x), graph("Conv", x, slope / gain, group=len(slope)))
        elif node.op_type == "Gemm":
            x = graph("Add", _quantised_product(graph, x, weights[0].T), weights[1])
        else:
            x = graph(node.op_type, x, *weights, **settings)
    return graph.model(x)


def _quantised_product(graph: Graph, x: Value, matrix: NDArray[np.float32]) -> Value:
    """This layer has two thirds of the weights. In any other, 8 bits cost profiles their names."""
    scales = np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT
    levels, scale, zero = graph.several(3, "DynamicQuantizeLinear", x)
    sums = graph("MatMulInteger", levels, np.rint(matrix / scales).astype(np.int8), zero)
    return graph("Mul", graph("Cast", sums, to=onnx.TensorProto.FLOAT), graph("Mul", scale, scales))
