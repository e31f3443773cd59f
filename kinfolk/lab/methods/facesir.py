"""FACESiR's two convolutional networks and their late fusion (Karageorgiadis, 2019).

Both are trained from nothing on the household's own samples.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from python_speech_features import fbank

from kinfolk.lab.methods.framing import face_box
from kinfolk.lab.methods.interface import (
    BOTH,
    FACE,
    VOICE,
    Array,
    Bench,
    Candidates,
    Enrolled,
    Method,
    Scorer,
    Specimen,
    Tuned,
)
from kinfolk.values import SAMPLE_RATE_HZ

SIDE_PX = 256
STACK_FRAMES = 17
FACE_CHANNELS = (32, 32, 64, 64)
VOICE_CHANNELS = (32, 32, 64)
_STACK_EVERY_FRAMES = 8
"""The thesis takes a stack at every frame, on a GPU. These still overlap by half."""
_FITTED_LOSS = 0.05
"""Training ends here, before the thesis's last epoch: a household's few samples are learned."""


def picture(specimen: Specimen) -> Array:
    return face_box(specimen.face, SIDE_PX)[None, :, :, ::-1].astype(np.float32)


def stacks(specimen: Specimen) -> Array:
    """Return stacks × 64 filter banks × 17 frames × 1."""
    audio = specimen.voice.audio / (specimen.voice.audio.std() + 1e-9)
    banks, _ = fbank(audio, SAMPLE_RATE_HZ, 0.025, 0.005, 64, 1024, winfunc=np.hamming)
    padded = np.pad(np.log(banks + 1e-6), [(STACK_FRAMES // 2,) * 2, (0, 0)], mode="edge")
    every = sliding_window_view(padded, STACK_FRAMES, axis=0)
    return every[::_STACK_EVERY_FRAMES, :, :, None].astype(np.float32)


def build(shape: Sequence[int], channels: Sequence[int], head: Sequence[int], members: int) -> Any:
    from kinfolk.lab.framework import keras

    network = keras.Sequential([keras.Input(shape)])
    for depth, count in enumerate(channels):
        network.add(keras.layers.Conv2D(count, 3, activation="relu"))
        if depth:  # The thesis's first pool is 1 × 1, which does nothing.
            network.add(keras.layers.MaxPooling2D())
    network.add(keras.layers.Flatten())
    for units in head:
        network.add(keras.layers.Dense(units, activation="relu"))
        network.add(keras.layers.Dropout(0.4))
    network.add(keras.layers.Dense(members, activation="softmax"))
    return network


def train(
    inputs: Callable[[Specimen], Array],
    channels: Sequence[int],
    epochs: int,
    batch: int,
    head: Sequence[int],
    enrolled: Enrolled,
) -> Scorer:
    from kinfolk.lab.framework import keras, tf

    rows, owners = enrolled.rows(inputs)
    mean, spread = rows.mean(), rows.std() + 1e-6
    keras.utils.set_random_seed(0)
    network = build(rows.shape[1:], channels, head, len(enrolled.members))
    network.compile("adam", "sparse_categorical_crossentropy", jit_compile=False)

    def stop_when_fitted(_: int, logs: dict[str, float]) -> None:
        network.stop_training = logs["loss"] < _FITTED_LOSS

    stop = keras.callbacks.LambdaCallback(on_epoch_end=stop_when_fitted)
    network.fit((rows - mean) / spread, owners, batch, epochs, verbose=0, callbacks=[stop])
    shape = tf.TensorSpec((None, *rows.shape[1:]))
    predict = tf.function(lambda x: network((x - mean) / spread)).get_concrete_function(shape)
    return lambda specimen: np.mean(predict(tf.constant(inputs(specimen))), axis=0)


def train_fused(experts: Sequence[Tuned], enrolled: Enrolled) -> Scorer:
    scorers = [expert.train(enrolled) for expert in experts]
    return lambda specimen: np.mean([score(specimen) for score in scorers], axis=0)


train_face = partial(train, picture, FACE_CHANNELS, 60, 32)
train_voice = partial(train, stacks, VOICE_CHANNELS, 15, 64)


def _heads(trainer: Callable[..., Scorer], _: Bench) -> Candidates:
    import kinfolk.lab.framework  # noqa: F401 - says now that it is missing, and is not timed

    return {"dense 64": partial(trainer, [64]), "dense 128 and 64": partial(trainer, [128, 64])}


def _fused(bench: Bench) -> Candidates:
    return {"mean": partial(train_fused, [bench.tuned(FACE_CNN), bench.tuned(VOICE_CNN)])}


FACE_CNN = Method("facesir-face", "facesir", FACE, partial(_heads, train_face), "94%", costly=True)
VOICE_CNN = Method(
    "facesir-voice", "facesir", VOICE, partial(_heads, train_voice), "98%", costly=True
)
METHODS = (VOICE_CNN, FACE_CNN, Method("facesir-fused", "facesir", BOTH, _fused, costly=True))
