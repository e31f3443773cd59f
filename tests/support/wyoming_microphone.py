"""A Wyoming microphone on loopback, made of the wyoming package's own events."""

import socket
import threading
import time
from contextlib import suppress
from itertools import count

import numpy as np
from wyoming.audio import AudioChunk, AudioStart
from wyoming.event import write_event


def tone(writer, rate=16_000, width=2, channels=1):
    """Send 440 Hz at half of full scale, in real time."""
    write_event(AudioStart(rate, width, channels).event(), writer)
    start_s, size = time.monotonic(), rate // 20
    for index in count():
        wave = np.sin(2 * np.pi * 440 * (index * size + np.arange(size)) / rate)
        samples = np.repeat((wave * 2**30).astype("<i4"), channels)
        pcm = samples.view(np.uint8).reshape(-1, 4)[:, 4 - width :].tobytes()
        time.sleep(max(start_s + (index + 1) / 20 - time.monotonic(), 0))
        write_event(AudioChunk(rate, width, channels, pcm).event(), writer)


class WyomingMicrophone:
    """Calls `speak(writer)`, which can be replaced at any time, for each client in turn."""

    def __init__(self, speak=tone):
        self.speak = speak
        self.clients = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"

    def _serve(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                self.clients += 1
                with suppress(OSError), client, client.makefile("wb") as writer:
                    self.speak(writer)

    def __enter__(self):
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
