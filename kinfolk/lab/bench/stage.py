"""A camera and a Wyoming microphone on loopback, which know when they sent each cue."""

import itertools
import json
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from kinfolk.lab.bench import rtsp
from kinfolk.lab.bench.builds import wait_until
from kinfolk.lab.bench.programme import FRAMES_PER_S, Codec, Moment
from kinfolk.lab.media import pcm_of
from kinfolk.values import SAMPLE_RATE_HZ

_HTTP_HEAD = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"
_FORMAT = {"rate": SAMPLE_RATE_HZ, "width": 2, "channels": 1}
_DROP_AFTER_S = 10


class _Outlet:
    def __init__(self, greet: Callable[[socket.socket], object]) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.clients: list[socket.socket] = []
        self._greeted: list[socket.socket] = []
        threading.Thread(target=self._accept, args=(greet,), daemon=True).start()

    def _accept(self, greet: Callable[[socket.socket], object]) -> None:
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                client.settimeout(_DROP_AFTER_S)
                with suppress(OSError):
                    greet(client)
                self._greeted.append(client)

    def send(self, message: bytes, can_join: bool = True) -> None:
        while can_join and self._greeted:
            self.clients.append(self._greeted.pop())
        for client in list(self.clients):
            try:
                client.sendall(message)
            except OSError:
                self.clients.remove(client)
                client.close()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        for connection in (self._listener, *self._greeted, *self.clients):
            connection.close()


class Stage:
    """Plays its programme in a loop, in real time, to every client: over HTTP, or else RTSP."""

    def __init__(self, programme: Sequence[Moment], codec: Codec = Codec.MJPEG) -> None:
        self._codec = codec
        if codec is Codec.MJPEG:
            self._camera = _Outlet(lambda client: client.sendall(_HTTP_HEAD))
        else:
            self._camera = _Outlet(lambda client: rtsp.negotiate(client, codec))
        self._microphone = _Outlet(lambda _: None)
        self.url = f"{'http' if codec is Codec.MJPEG else 'rtsp'}://{self._camera.address}/video"
        self.play(programme)
        self._open = True
        threading.Thread(target=self._run, daemon=True).start()

    def rooms(self, count: int = 1, name: str = "room") -> str:
        """Return the settings of so many rooms, which all watch and hear the stage."""
        sensors = f'camera = "{self.url}"\nmicrophone = "tcp://{self._microphone.address}"\n'
        return "".join(f'[[rooms]]\nname = "{name} {n}"\n{sensors}' for n in range(count))

    @property
    def viewers(self) -> list[socket.socket]:
        return list(self._camera.clients)

    def await_viewers(self, process: subprocess.Popen[str], count: int = 1) -> None:
        wait_until(lambda: len(self.viewers) == count, process)

    def play(self, programme: Sequence[Moment]) -> None:
        self.cues: list[tuple[float, str]] = []
        self._moments: Iterator[Moment] = itertools.cycle(programme)

    def close(self) -> None:
        self._open = False

    def _run(self) -> None:
        due_s, packetise = time.monotonic(), rtsp.Packetiser(self._codec)
        while self._open:
            due_s += 1 / FRAMES_PER_S
            time.sleep(max(0, due_s - time.monotonic()))
            moment = next(self._moments)
            if moment.cue:
                self.cues.append((time.monotonic(), moment.cue))
            packet = moment.packet
            if self._codec is Codec.MJPEG:
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(packet)}"
                self._camera.send(f"{head}\r\n\r\n".encode() + packet + b"\r\n")
            else:
                self._camera.send(packetise(packet), rtsp.is_key_frame(packet, self._codec))
            pcm = pcm_of(moment.audio)
            chunk = {"type": "audio-chunk", "data": _FORMAT, "payload_length": len(pcm)}
            self._microphone.send(f"{json.dumps(chunk)}\n".encode() + pcm)
        self._camera.close()
        self._microphone.close()
