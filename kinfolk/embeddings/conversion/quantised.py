"""OpenCV's files keep their weights as 8-bit blocks, which onnxruntime cannot load."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper


def unpack(graph: onnx.GraphProto) -> tuple[dict[str, NDArray[Any]], list[onnx.NodeProto]]:
    """Return every constant with its real values and shape, and the nodes that are left."""
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    left = []
    for node in graph.node:
        known = [constants[name] for name in node.input if name in constants]
        if node.op_type == "DequantizeLinear":
            constants[node.output[0]] = _dequantise(*known, **attributes(node))
        elif node.op_type == "Reshape" and len(known) == len(node.input):
            constants[node.output[0]] = known[0].reshape(known[1])
        else:
            left.append(node)
    return constants, left


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {found.name: helper.get_attribute_value(found) for found in node.attribute}


def _dequantise(*tensors: NDArray[Any], block_size: int, axis: int = 1) -> NDArray[Any]:
    steps, scales, zeros = tensors
    block = np.arange(steps.shape[axis]) // block_size
    centred = steps.astype(np.float32) - zeros.take(block, axis)
    return np.asarray(centred * scales.take(block, axis))
