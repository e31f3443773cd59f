"""The network, after Deep Speaker's ResCNN, and its triplet loss."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.speakernet_features import COEFFICIENTS, WINDOW_FRAMES
from kinfolk.lab.framework import keras, tf

EMBEDDING_SIZE = 512
MARGIN = 0.5
STAGES = 4
INPUT_SHAPE = (WINDOW_FRAMES, COEFFICIENTS, 3)


@dataclass(frozen=True)
class Size:
    """Deep Speaker has a width of 64 and 3 blocks."""

    width: int
    """Channels in the first stage. Each stage doubles them, and halves time and quefrency."""
    blocks: int
    """Residual blocks in each stage."""


def build_network(size: Size, examples: NDArray[np.float32]) -> keras.Model:
    """Return an untrained network that scales each coefficient by its spread in `examples`."""
    inputs = keras.Input(INPUT_SHAPE, name="windows")
    x = keras.layers.Normalization(axis=(2, 3), name="scale")(inputs)
    for stage in range(STAGES):
        channels = size.width * 2**stage
        x = _clipped(_convolve(x, channels, size=5, stride=2))
        for _ in range(size.blocks):
            x = _clipped(x + _convolve(_clipped(_convolve(x, channels)), channels))
    x = keras.layers.GlobalAveragePooling1D()(keras.layers.Reshape((x.shape[1], -1))(x))
    x = keras.layers.Dense(EMBEDDING_SIZE)(x)
    network = keras.Model(inputs, keras.layers.UnitNormalization()(x))
    network.get_layer("scale").adapt(examples)
    return network


def settle_scale(network: keras.Model) -> None:
    """Take the input's scale from the weights, as constants. Tensors would export as inputs."""
    scale = network.get_layer("scale")
    scale.finalize_state()
    scale.mean, scale.variance = np.array(scale.mean), np.array(scale.variance)


def triplet_loss(embeddings: Any, speakers: Any) -> Any:
    """Mine every triplet of the batch that breaks the margin, and return their mean breach."""
    cosines = tf.matmul(embeddings, embeddings, transpose_b=True)
    distances = tf.sqrt(tf.maximum(2 - 2 * cosines, 1e-8))
    same = speakers[:, None] == speakers[None, :]
    pairs = tf.where(same & ~tf.eye(tf.size(speakers), dtype=tf.bool))
    anchors = pairs[:, 0]
    breach = tf.gather_nd(distances, pairs)[:, None] - tf.gather(distances, anchors) + MARGIN
    mined = tf.cast((breach > 0) & ~tf.gather(same, anchors), tf.float32)
    return tf.math.divide_no_nan(tf.reduce_sum(breach * mined), tf.reduce_sum(mined))


def _convolve(x: Any, channels: int, size: int = 3, stride: int = 1) -> Any:
    x = keras.layers.Conv2D(channels, size, stride, padding="same", use_bias=False)(x)
    return keras.layers.BatchNormalization(momentum=0.9)(x)


def _clipped(x: Any) -> Any:
    return keras.layers.ReLU(max_value=20)(x)
