"""SFace, without onnxruntime's slow PRelu."""

from pathlib import Path

import onnx

from kinfolk.embeddings.conversion.graph import Graph
from kinfolk.embeddings.conversion.quantised import attributes, unpack


def convert(original: Path) -> onnx.ModelProto:
    constants, nodes = unpack(onnx.load(original).graph)
    graph = Graph()
    x = graph.input("face", 1, 3, 112, 112)
    for node in nodes:  # The network is one chain.
        if node.op_type in ("Constant", "Dropout"):
            continue
        weights = [constants[name] for name in node.input[1:]]
        if node.op_type == "PRelu":
            slope = weights[0].reshape(-1, 1, 1, 1)
            rising = graph("Conv", graph("Relu", x), 1 - slope, group=len(slope))
            x = graph("Add", rising, graph("Conv", x, slope, group=len(slope)))
        else:
            x = graph(node.op_type, x, *weights, **attributes(node))
    return graph.model(x)
