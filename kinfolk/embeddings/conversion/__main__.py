"""Takes a converter, the makers' file and the file to write, as often as they are given."""

import importlib
import sys
from pathlib import Path

words = iter(sys.argv[1:])
for converter, original, target in zip(words, words, words, strict=True):
    model = importlib.import_module(f"{__package__}.{converter}").convert(Path(original))
    Path(target).write_bytes(model.SerializeToString())
