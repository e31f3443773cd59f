"""TensorFlow and Keras, imported without their start-up chatter."""

import os

from kinfolk.errors import needs_extra

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"

with needs_extra("train", "Training a network"):
    import tensorflow as tf  # isort: skip  (first, so that it is the one named when missing)
    import keras

__all__ = ["keras", "tf"]
