"""YuNet, for pictures of any size."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from kinfolk.embeddings.conversion.graph import Graph, Value, Weights
from kinfolk.embeddings.conversion.quantised import attributes, unpack

_HEADS = {"cls": 1, "obj": 1, "bbox": 4, "kps": 10}
"""With their numbers of channels."""


def convert(original: Path) -> onnx.ModelProto:
    """The outputs are a score, a box and landmarks for each cell of the three grids in turn."""
    constants, nodes = unpack(onnx.load(original).graph)
    graph, channels = Graph(), sum(_HEADS.values())
    values = {"input": graph.input("picture", 1, 3, "height", "width"), "": ""}
    layers = {node.input[1].removesuffix("_reshaped"): node for node in nodes if node.input[1:]}
    for node in nodes:
        if any(name.startswith("bbox_head.multi_level") for name in node.input):
            break
        inputs = [constants[name] if name in constants else values[name] for name in node.input]
        values[node.output[0]] = graph(node.op_type, *inputs, **attributes(node))
    grids = []
    for level in range(3):
        first, second = (
            [layers[f"bbox_head.multi_level_{head}.{level}.{step}.weight"] for head in _HEADS]
            for step in ("conv1", "conv2")
        )
        x = _side_by_side(graph, values[first[0].input[0]], first, constants)
        x = _side_by_side(graph, x, second, constants, group=channels, pads=[1] * 4)
        grids.append(graph("Reshape", graph("Transpose", x, perm=[0, 2, 3, 1]), [1, -1, channels]))
    cells = graph("Concat", *grids, axis=1)
    *logits, boxes, marks = graph.several(len(_HEADS), "Split", cells, [*_HEADS.values()], axis=2)
    scores = graph("Sqrt", graph("Mul", *(graph("Sigmoid", logit) for logit in logits)))
    return graph.model(scores, boxes, marks)


def _side_by_side(
    graph: Graph, x: Value, layers: Sequence[onnx.NodeProto], constants: Weights, **shared: object
) -> Value:
    """Make one convolution of several. A layer of one channel costs as much as one of sixteen."""
    weights = (np.concatenate([constants[layer.input[i]] for layer in layers]) for i in (1, 2))
    return graph("Conv", x, *weights, **shared)
