"""From the makers' files to graphs that onnxruntime runs well.

A converter is a module here with `convert(original: Path) -> onnx.ModelProto`. It runs once, in a
process of its own, so that neither `onnx` nor the memory it takes stays in the daemon.
"""
