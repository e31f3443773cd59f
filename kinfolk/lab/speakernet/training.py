"""A training run in a folder: its steps, its checkpoints and its export."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from kinfolk.embeddings.registry import calibration_beside
from kinfolk.embeddings.speakernet_features import windows
from kinfolk.errors import BadInputError, RefusedError, needs_extra
from kinfolk.lab.framework import keras, tf
from kinfolk.lab.speakernet.batches import stream_batches
from kinfolk.lab.speakernet.network import (
    INPUT_SHAPE,
    Size,
    build_network,
    settle_scale,
    triplet_loss,
)
from kinfolk.lab.speakernet.speakers import Speakers
from kinfolk.lab.speakernet.validation import Piece, pair_error_rate
from kinfolk.values import Audio

with needs_extra("train", "Training SpeakerNet"):
    import tf2onnx

CHECKPOINT_EVERY_STEPS = 100
LEARNING_RATE = 0.03
LAST_RATE_SHARE = 0.2
_START_FILE = "start.json"


@dataclass(frozen=True)
class Step:
    number: int
    loss: float
    equal_error_rate: float | None
    """Measured at each checkpoint."""


@dataclass(frozen=True)
class Start:
    """What a run began with, which it must keep when it resumes."""

    size: Size
    unseen: tuple[str, ...]
    untrained_equal_error_rate: float


class Training:
    """Takes up the folder's latest checkpoint, if it has one."""

    def __init__(
        self,
        folder: Path,
        size: Size,
        steps: int,
        speakers: Speakers,
        read: Callable[[Path], Audio | None],
        unseen: Sequence[Piece],
    ) -> None:
        names = [piece.speaker for piece in unseen]
        if not 1 < len(set(names)) < len(names):
            raise BadInputError("Validation needs two speakers with 3 s of readable sound each.")
        speaker_names = tuple(sorted(set(names)))
        start = _resumed(folder / _START_FILE, size, speaker_names)
        self._steps = steps
        self._unseen = [(piece.speaker, windows(piece.audio)) for piece in unseen]
        keras.utils.set_random_seed(0)
        examples = next(stream_batches(speakers, read, np.random.default_rng(0))).windows
        self._network = build_network(size, examples)
        rate = keras.optimizers.schedules.ExponentialDecay(LEARNING_RATE, steps, LAST_RATE_SHARE)
        # Keras's first accumulator of 0.1 dwarfs this loss's gradients, and nothing would move.
        self._optimizer = keras.optimizers.Adagrad(rate, initial_accumulator_value=1e-4)
        self._optimizer.build(self._network.trainable_weights)
        variables = [v.value for v in (*self._network.weights, *self._optimizer.variables)]
        checkpoint = tf.train.Checkpoint(variables=variables)
        self._checkpoints = tf.train.CheckpointManager(checkpoint, str(folder / "checkpoints"), 2)
        self._checkpoints.restore_or_initialize()
        settle_scale(self._network)
        self._embed = tf.function(
            lambda windows: self._network(windows, training=False),
            input_signature=[tf.TensorSpec((None, *INPUT_SHAPE), name="windows")],
        )
        self.start = start or self._begin(folder / _START_FILE, size, speaker_names)
        self._batches = stream_batches(speakers, read, np.random.default_rng(self.steps_done))
        self._learn = tf.function(self._descend)

    @property
    def steps_done(self) -> int:
        return int(self._optimizer.iterations.numpy())

    def step(self) -> Step:
        batch = next(self._batches)
        loss, number = float(self._learn(batch.windows, batch.voices)), self.steps_done
        if number % CHECKPOINT_EVERY_STEPS and number < self._steps:
            return Step(number, loss, None)
        self._checkpoints.save(number)
        return Step(number, loss, self.validate())

    def validate(self) -> float:
        means = np.array([np.mean(self._embed(w), axis=0) for _, w in self._unseen])
        unit = means / np.linalg.norm(means, axis=1, keepdims=True)
        return pair_error_rate(unit, [speaker for speaker, _ in self._unseen])

    def export(self, path: Path) -> None:
        model, _ = tf2onnx.convert.from_function(self._embed, self._embed.input_signature, opset=17)
        # Thresholds of an earlier export must not outlive it, should fitting new ones fail.
        calibration_beside(path).unlink(missing_ok=True)
        path.write_bytes(model.SerializeToString())

    def _descend(self, windows: Any, voices: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = triplet_loss(self._network(windows, training=True), voices)
        weights = self._network.trainable_weights
        self._optimizer.apply(tape.gradient(loss, weights), weights)
        return loss

    def _begin(self, path: Path, size: Size, unseen: tuple[str, ...]) -> Start:
        start = Start(size, unseen, self.validate())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(TypeAdapter(Start).dump_json(start))
        return start


def _resumed(path: Path, size: Size, unseen: tuple[str, ...]) -> Start | None:
    if not path.exists():
        return None
    start = TypeAdapter(Start).validate_json(path.read_bytes())
    if (start.size, start.unseen) != (size, unseen):
        raise RefusedError(
            f"{path.parent} holds a run with other speakers or another size (width "
            f"{start.size.width}, blocks {start.size.blocks}). Choose another --output."
        )
    return start
