"""An MJPEG camera and a Wyoming microphone on loopback, which know when they sent each cue."""

import itertools
import json
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from kinfolk.lab.bench.programme import FRAMES_PER_S, Moment
from kinfolk.lab.media import pcm_of
from kinfolk.values import SAMPLE_RATE_HZ

_HTTP_HEAD = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"
_FORMAT = {"rate": SAMPLE_RATE_HZ, "width": 2, "channels": 1}


class _Outlet:
    def __init__(self, greeting: bytes) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        self.port = self._listener.getsockname()[1]
        self._greeting = greeting
        self._clients: list[socket.socket] = []

    def send(self, message: bytes) -> None:
        with suppress(BlockingIOError):
            self._clients.append(self._listener.accept()[0])
            self._clients[-1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._clients[-1].sendall(self._greeting)
        for client in list(self._clients):
            try:
                client.sendall(message)
            except OSError:
                self._clients.remove(client)
                client.close()

    def close(self) -> None:
        for connection in (self._listener, *self._clients):
            connection.close()


class Stage:
    """Plays its programme in a loop, in real time, to every client."""

    def __init__(self, programme: Sequence[Moment]) -> None:
        self._camera, self._microphone = _Outlet(_HTTP_HEAD), _Outlet(b"")
        self.settings = f'camera = "http://127.0.0.1:{self._camera.port}/video"\n'
        self.settings += f'microphone = "tcp://127.0.0.1:{self._microphone.port}"\n'
        self.play(programme)
        self._open = True
        threading.Thread(target=self._run, daemon=True).start()

    def play(self, programme: Sequence[Moment]) -> None:
        self.cues: list[tuple[float, str]] = []
        self._moments: Iterator[Moment] = itertools.cycle(programme)

    def close(self) -> None:
        self._open = False

    def _run(self) -> None:
        due_s = time.monotonic()
        while self._open:
            due_s += 1 / FRAMES_PER_S
            time.sleep(max(0, due_s - time.monotonic()))
            moment = next(self._moments)
            if moment.cue:
                self.cues.append((time.monotonic(), moment.cue))
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(moment.jpeg)}"
            self._camera.send(f"{head}\r\n\r\n".encode() + moment.jpeg + b"\r\n")
            pcm = pcm_of(moment.audio)
            chunk = {"type": "audio-chunk", "data": _FORMAT, "payload_length": len(pcm)}
            self._microphone.send(f"{json.dumps(chunk)}\n".encode() + pcm)
        self._camera.close()
        self._microphone.close()
