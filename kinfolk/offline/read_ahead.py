"""Decoding a recording and embedding its speech on a second core, ahead of the pipeline."""

import hashlib
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial

from kinfolk.embeddings.interface import Model, Networks
from kinfolk.parallel import Submit, side_threads
from kinfolk.sensing.audio.segmenter import Segmenter
from kinfolk.sensing.audio.utterances import make_utterances
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.pixels import ConvertedOnce
from kinfolk.values import Clip, Vector

_BATCH_EVENTS, _BATCH_PIXELS = 32, 3_000_000
_AHEAD_BATCHES = 10
"""With fewer, the pipeline waits for each voice. Each holds 5 MB, or one larger frame."""

_Batch = tuple[list[Frame | Sound], list[Future[object]]]


class ReadAhead:
    """A pipeline that runs on `networks` finds its voices embedded. Its results are the same."""

    def __init__(self, networks: Networks) -> None:
        embedded: dict[bytes, Vector] = {}
        self.networks = replace(networks, voice_embedder=_Recall(networks.voice_embedder, embedded))
        self._voice = _Prepare(networks.voice_embedder, embedded)
        self._segmenter = Segmenter(networks.vad)

    def events(self, events: Iterator[Frame | Sound]) -> Generator[Frame | Sound]:
        """Close it before the file."""
        with side_threads() as embed, side_threads(1) as decode:
            next_batch = partial(self._batch, events, embed)
            coming = deque(decode(next_batch) for _ in range(_AHEAD_BATCHES))
            while True:
                batch, embeddings = coming.popleft().result()
                if not batch:
                    return
                coming.append(decode(next_batch))
                wait(embeddings)  # If one has failed, the pipeline will meet that error itself.
                yield from batch

    def _batch(self, events: Iterator[Frame | Sound], embed: Submit) -> _Batch:
        batch: list[Frame | Sound] = []
        segments, pixels = [], 0
        for event in events:
            if isinstance(event, Sound):
                segments += self._segmenter.hear(event)
            else:
                event = replace(event, pixels=ConvertedOnce(event.pixels))
                pixels += event.pixels.grey().size
            batch.append(event)
            if len(batch) >= _BATCH_EVENTS or pixels >= _BATCH_PIXELS:
                break
        self._segmenter.skips.clear()
        return batch, [embed(partial(make_utterances, each, self._voice)) for each in segments]


class _Prepare:
    def __init__(self, model: Model[Clip], embedded: dict[bytes, Vector]) -> None:
        self.key, self.calibration, self.simulate = model.key, model.calibration, model.simulate
        self._model, self._embedded = model, embedded

    def embed(self, media: Clip) -> Vector:
        embedding = self._embedded[_digest(media)] = self._model.embed(media)
        return embedding


class _Recall(_Prepare):
    def embed(self, media: Clip) -> Vector:
        embedding = self._embedded.pop(_digest(media), None)
        return self._model.embed(media) if embedding is None else embedding


def _digest(clip: Clip) -> bytes:
    return hashlib.sha256(clip.audio.tobytes()).digest()
