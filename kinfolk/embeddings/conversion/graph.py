"""Writes an ONNX graph as ordinary calls."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

Value: TypeAlias = str
"""The name of a tensor that the graph computes."""
Weights: TypeAlias = Mapping[str, NDArray[Any]]

_OPSET = 13
_IR_VERSION = 8


class Graph:
    def __init__(self, weights: Weights | None = None) -> None:
        """`weights` are a PyTorch checkpoint's, whose layers can then be applied by name."""
        self.weights = weights or {}
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def input(self, name: str, *shape: int | str) -> Value:
        """A dimension that is given as a word may vary."""
        self._inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return name

    def __call__(self, operator: str, *inputs: Value | ArrayLike, **attributes: Any) -> Value:
        """Apply an operator of opset 13. Arrays and numbers among the inputs become constants."""
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(
        self, count: int, operator: str, *inputs: Value | ArrayLike, **attributes: Any
    ) -> list[Value]:
        outputs = [f"{operator}_{len(self._nodes)}_{i}" for i in range(count)]
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def batch_norm(self, x: Value, layer: str, epsilon: float = 1e-5) -> Value:
        mean, variance = self.weights[f"{layer}.running_mean"], self.weights[f"{layer}.running_var"]
        scale = self.weights.get(f"{layer}.weight", np.ones_like(mean))
        shift = self.weights.get(f"{layer}.bias", np.zeros_like(mean))
        return self("BatchNormalization", x, scale, shift, mean, variance, epsilon=epsilon)

    def convolve(
        self, x: Value, layer: str, strides: Sequence[int] | None = None, dilation: int = 1
    ) -> Value:
        """It is padded to keep the size."""
        kernel = self.weights[f"{layer}.weight"]
        bias = [self.weights[f"{layer}.bias"]] if f"{layer}.bias" in self.weights else []
        sides = kernel.shape[2:]
        pads = [side // 2 * dilation for side in sides] * 2
        dilations = [dilation] * len(sides)
        return self("Conv", x, kernel, *bias, strides=strides, dilations=dilations, pads=pads)

    def model(self, *outputs: Value) -> onnx.ModelProto:
        results = [helper.make_tensor_value_info(o, onnx.TensorProto.FLOAT, None) for o in outputs]
        return helper.make_model(
            helper.make_graph(self._nodes, "network", self._inputs, results, self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )

    def _constant(self, given: ArrayLike) -> Value:
        array = np.asarray(given)
        if array.dtype != np.int8:
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
