"""Runs one converter, and writes the graph to standard output."""

import importlib
import sys
from pathlib import Path

converter, original = sys.argv[1:]
model = importlib.import_module(f"{__package__}.{converter}").convert(Path(original))
sys.stdout.buffer.write(model.SerializeToString())
