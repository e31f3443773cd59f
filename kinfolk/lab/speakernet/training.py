"""A training run in a folder: its steps, its checkpoints and its export."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from kinfolk.embeddings.speakernet_features import windows
from kinfolk.errors import RefusedError, needs_extra
from kinfolk.lab.framework import keras, tf
from kinfolk.lab.speakernet.batches import stream_batches
from kinfolk.lab.speakernet.network import INPUT_SHAPE, Size, build_network, triplet_loss
from kinfolk.lab.speakernet.speakers import Speakers
from kinfolk.lab.speakernet.validation import Piece, equal_error_rate
from kinfolk.values import Audio

with needs_extra("train", "Training SpeakerNet"):
    import tf2onnx

CHECKPOINT_EVERY_STEPS = 100
LEARNING_RATE = 0.03
LAST_RATE_SHARE = 0.2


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
        self._steps, self._speakers, self._read = steps, speakers, read
        self._unseen = [(piece.speaker, windows(piece.audio)) for piece in unseen]
        keras.utils.set_random_seed(0)
        examples = next(stream_batches(speakers, read, np.random.default_rng(0))).windows
        self._network = build_network(size, examples)
        self._embed = tf.function(
            lambda windows: self._network(windows, training=False),
            input_signature=[tf.TensorSpec((None, *INPUT_SHAPE), name="windows")],
        )
        rate = keras.optimizers.schedules.ExponentialDecay(LEARNING_RATE, steps, LAST_RATE_SHARE)
        # Keras's first accumulator of 0.1 dwarfs this loss's gradients, and nothing would move.
        self._optimizer = keras.optimizers.Adagrad(rate, initial_accumulator_value=1e-4)
        self._optimizer.build(self._network.trainable_weights)
        self.start = self._begin(folder / "start.json", size)
        variables = [v.value for v in (*self._network.weights, *self._optimizer.variables)]
        checkpoint = tf.train.Checkpoint(variables=variables)
        self._checkpoints = tf.train.CheckpointManager(checkpoint, str(folder / "checkpoints"), 2)
        self._checkpoints.restore_or_initialize()

    @property
    def steps_done(self) -> int:
        return int(self._optimizer.iterations.numpy())

    def run(self) -> Iterator[Step]:
        rng = np.random.default_rng(self.steps_done)
        batches = stream_batches(self._speakers, self._read, rng)
        learn = tf.function(self._learn)
        for number in range(self.steps_done + 1, self._steps + 1):
            batch = next(batches)
            loss = float(learn(batch.windows, batch.voices))
            due = number % CHECKPOINT_EVERY_STEPS == 0 or number == self._steps
            if due:
                self._checkpoints.save(number)
            yield Step(number, loss, self.validate() if due else None)

    def validate(self) -> float:
        means = np.array([np.mean(self._embed(w), axis=0) for _, w in self._unseen])
        unit = means / np.linalg.norm(means, axis=1, keepdims=True)
        return equal_error_rate(unit, [speaker for speaker, _ in self._unseen])

    def export(self, path: Path) -> None:
        model, _ = tf2onnx.convert.from_function(self._embed, self._embed.input_signature, opset=17)
        path.write_bytes(model.SerializeToString())

    def _learn(self, windows: Any, voices: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = triplet_loss(self._network(windows, training=True), voices)
        weights = self._network.trainable_weights
        self._optimizer.apply(tape.gradient(loss, weights), weights)
        return loss

    def _begin(self, path: Path, size: Size) -> Start:
        unseen = tuple(sorted({speaker for speaker, _ in self._unseen}))
        if not path.exists():
            path.write_bytes(TypeAdapter(Start).dump_json(Start(size, unseen, self.validate())))
        start = TypeAdapter(Start).validate_json(path.read_bytes())
        if (start.size, start.unseen) != (size, unseen):
            raise RefusedError(
                f"{path.parent} holds a run with other speakers or another size (width "
                f"{start.size.width}, blocks {start.size.blocks}). Choose another --output."
            )
        return start
