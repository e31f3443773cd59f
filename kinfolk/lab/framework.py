"""TensorFlow and Keras, imported without their start-up chatter."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kinfolk.errors import needs_extra

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"


@contextmanager
def _hushed() -> Iterator[None]:
    """Its libraries write to the standard error's descriptor before they read the log level."""
    kept = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


with needs_extra("train", "Training a network"), _hushed():
    import tensorflow as tf  # isort: skip  (first, so that it is the one named when missing)
    import keras

__all__ = ["keras", "tf"]
