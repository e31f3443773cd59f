"""OpenFace's nn4.small2.v1 (Amos et al., 2016), built round the weights of its checkpoint."""

from dataclasses import dataclass
from pathlib import Path

import onnx

from kinfolk.embeddings.conversion.checkpoint import read_checkpoint
from kinfolk.embeddings.conversion.graph import Graph, Value


@dataclass(frozen=True)
class _Inception:
    name: str
    side: int
    """Of its input."""
    towers: int = 2
    """Branches of a 1 × 1 convolution and then a larger one."""
    l2_pool: bool = False
    halves: bool = False


_INCEPTIONS = (
    _Inception("3a", 12),
    _Inception("3b", 12, l2_pool=True),
    _Inception("3c", 12, halves=True),
    _Inception("4a", 6, l2_pool=True),
    _Inception("4e", 6, halves=True),
    _Inception("5a", 3, towers=1, l2_pool=True),
    _Inception("5b", 3, towers=1),
)


def convert(original: Path) -> onnx.ModelProto:
    graph = Graph(read_checkpoint(original))

    def pool(x: Value) -> Value:
        return graph("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def level(x: Value) -> Value:
        return graph("LRN", x, size=5, alpha=1e-4, beta=0.75)

    x = level(pool(_unit(graph, graph.input("face", 1, 3, 96, 96), "conv1", "bn1", stride=2)))
    x = pool(level(_unit(graph, _unit(graph, x, "conv2", "bn2"), "conv3", "bn3")))
    for inception in _INCEPTIONS:
        x = _inception(graph, x, inception)
    x = graph("Flatten", graph("GlobalAveragePool", x))
    weight, bias = graph.weights["ln.weight"], graph.weights["ln.bias"]
    return graph.model(graph("LpNormalization", graph("Gemm", x, weight, bias, transB=1)))


def _inception(graph: Graph, x: Value, block: _Inception) -> Value:
    stride = 2 if block.halves else 1

    def step(x: Value, branch: int, at: int, stride: int = 1) -> Value:
        layers = f"incept{block.name}.branches.{branch}"
        return _unit(graph, x, f"{layers}.{at}", f"{layers}.{at + 1}", stride)

    def widen(pooled: Value, pool_stride: int) -> Value:
        missing = block.side // stride - ((block.side - 3) // pool_stride + 1)
        before, after = missing // 2, missing - missing // 2
        return graph("Pad", pooled, [0, 0, before, before, 0, 0, after, after])

    towers = [step(step(x, tower, 0), tower, 3, stride) for tower in range(block.towers)]
    pool, pool_stride = ("LpPool", 3) if block.l2_pool else ("MaxPool", 2)
    pooled = graph(pool, x, kernel_shape=[3, 3], strides=[pool_stride] * 2)
    if block.halves:
        return graph("Concat", *towers, widen(pooled, pool_stride), axis=1)
    pooled = widen(step(pooled, block.towers, 1), pool_stride)
    return graph("Concat", *towers, pooled, step(x, block.towers + 1, 0), axis=1)


def _unit(graph: Graph, x: Value, convolution: str, norm: str, stride: int = 1) -> Value:
    x = graph.convolve(x, convolution, [stride, stride])
    return graph("Relu", graph.batch_norm(x, norm))
