"""Cuts one stream from a satellite into utterances, on a thread of its own, as it arrives."""

import logging
import queue
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from math import inf

from kinfolk.embeddings.interface import Networks
from kinfolk.sensing.audio.foreground import MIN_WORD_S, command_parts
from kinfolk.sensing.audio.segmenter import Segment, Segmenter
from kinfolk.sensing.audio.utterances import Spoken
from kinfolk.sensing.events import Sound
from kinfolk.sources.live.child import to_mono
from kinfolk.sources.mono import MonoMixer
from kinfolk.values import SAMPLE_RATE_HZ

log = logging.getLogger(__name__)

MAX_HEARD_S = 30.0
MAX_AT_WORK = 64
"""Past this many streams at once, the next is passed on unheard rather than left to queue."""
OVER_AFTER_S = 1.0
"""Silence after an utterance that ends the speaker's turn. Raising it keeps a satellite open."""
SILENT_S = 10.0
"""A stream in which no speech has begun by now is over too."""
_BITE_SAMPLES = SAMPLE_RATE_HZ // 2

_at_work = threading.Semaphore(MAX_AT_WORK)


@dataclass(frozen=True)
class Chunk:
    """Interleaved samples, as a satellite sends them."""

    at_s: float
    """When it arrived."""
    pcm: bytes
    rate_hz: int = SAMPLE_RATE_HZ
    width: int = 2
    channels: int = 1


class SatelliteStream:
    """No call waits. `take` is given the parts as they come, timed from the stream's start."""

    def __init__(self, networks: Networks, take: Callable[[Iterator[Spoken]], object]) -> None:
        self.start_s = inf
        """When the stream began. Sound comes late and in bursts, so the least delay is right."""
        self.abandoned = False
        self.over = threading.Event()
        """Set once the speaker has stopped, or nothing more will be heard."""
        self._networks = networks
        self._chunks: queue.SimpleQueue[Chunk | None] = queue.SimpleQueue()
        self._heard_s = 0.0
        self._ended = False
        if _at_work.acquire(blocking=False):
            threading.Thread(target=self._work, args=(take,), name="satellite", daemon=True).start()
        else:
            self._ended = True
            self.over.set()

    def hear(self, chunk: Chunk) -> None:
        if not self._ended and self._heard_s < MAX_HEARD_S:
            self._heard_s += len(chunk.pcm) / (chunk.rate_hz * chunk.width * chunk.channels)
            self.start_s = min(self.start_s, chunk.at_s - self._heard_s)
            self._chunks.put(chunk)
        else:
            self.over.set()

    def end(self) -> None:
        self._ended = True
        self._chunks.put(None)

    def abandon(self) -> None:
        self.abandoned = True
        self.end()

    def _work(self, take: Callable[[Iterator[Spoken]], object]) -> None:
        try:
            take(self._parts())
        except Exception:
            log.exception("Listening to a satellite failed")
        finally:
            _at_work.release()
            self.over.set()

    def _parts(self) -> Iterator[Spoken]:
        for number, segment in enumerate(self._segments()):
            yield from command_parts(segment, self._networks.voice_embedder, number == 0)

    def _segments(self) -> Iterator[Segment]:
        segmenter, mixer, samples = Segmenter(self._networks.vad, MIN_WORD_S), MonoMixer(), 0
        over_s = SILENT_S
        while (chunk := self._chunks.get()) is not None and not self.abandoned:
            audio = to_mono(asdict(chunk), chunk.pcm, mixer)
            for first in range(0, len(audio), _BITE_SAMPLES):
                bite = audio[first : first + _BITE_SAMPLES]
                yield from segmenter.hear(Sound(samples / SAMPLE_RATE_HZ, bite))
                samples += len(bite)
                if segmenter.speaking:
                    over_s = samples / SAMPLE_RATE_HZ + OVER_AFTER_S
                elif samples / SAMPLE_RATE_HZ >= over_s:
                    self.over.set()
        if not self.abandoned:
            yield from segmenter.finish()


def parts_in(chunk: Chunk, networks: Networks) -> list[Spoken]:
    """Hear a whole stream at once. The work, and so any error, is the calling thread's."""
    handed = queue.SimpleQueue[Iterator[Spoken]]()
    stream = SatelliteStream(networks, handed.put)
    stream.hear(chunk)
    stream.end()
    return [part.later(stream.start_s) for part in handed.get()]
