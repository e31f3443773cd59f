"""YuNet, for pictures of any size."""

from pathlib import Path

import onnx

from kinfolk.embeddings.conversion.graph import Graph
from kinfolk.embeddings.conversion.quantised import attributes, unpack


def convert(original: Path) -> onnx.ModelProto:
    """The outputs are a score, a box and landmarks for each cell of the three grids in turn."""
    constants, nodes = unpack(onnx.load(original).graph)
    graph = Graph()
    values = {"input": graph.input("picture", 1, 3, "height", "width"), "": ""}
    for node in nodes:
        inputs = [constants[name] if name in constants else values[name] for name in node.input]
        values[node.output[0]] = graph(node.op_type, *inputs, **attributes(node))

    def joined(head: str) -> str:
        return graph("Concat", *(values[f"{head}_{stride}"] for stride in (8, 16, 32)), axis=1)

    scores = graph("Sqrt", graph("Mul", joined("cls"), joined("obj")))
    return graph.model(scores, joined("bbox"), joined("kps"))
