"""Both ends of the proxy, made of the wyoming package: a recogniser, and a satellite's client."""

import asyncio
import socket
import threading
from contextlib import suppress

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import read_event, write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Info, TtsProgram

from tests.support.servers import free_port

TEXT = "what is on my calendar"
_ABOUT = {"attribution": Attribution("", ""), "installed": True, "description": "", "version": "1"}
INFO = Info(
    asr=[AsrProgram("parrot", models=[AsrModel("small", languages=["en"], **_ABOUT)], **_ABOUT)],
    tts=[TtsProgram("mouth", voices=[], **_ABOUT)],
)


def transcript(writer):
    write_event(Transcript(TEXT).event(), writer)


class Recogniser:
    """Calls `answer(writer)`, which can be replaced, at the event that `answers_at` names."""

    def __init__(self, port=None):
        self.answer, self.answers_at = transcript, "audio-stop"
        self.heard = []
        self.port = port or free_port()
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self.settings = f'[wyoming]\nrecogniser = "tcp://127.0.0.1:{self.port}"\n'

    @property
    def sound(self):
        return b"".join(event.payload or b"" for event in self.heard)

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError), client, client.makefile("rwb") as stream:
            while event := read_event(stream):
                self.heard.append(event)
                if event.type == "describe":
                    write_event(INFO.event(), stream)
                elif event.type == self.answers_at:
                    self.answer(stream)

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()


def pcm(audio):
    return (np.clip(audio, -1, 1) * 32_767).astype("<i2").tobytes()


def command(audio, rate=16_000, channels=1):
    """The events that Home Assistant sends for one command."""
    sound, size = pcm(audio), 2048
    chunks = (sound[first : first + size] for first in range(0, len(sound), size))
    return [
        Transcribe(language="en").event(),
        AudioStart(rate, 2, channels).event(),
        *(AudioChunk(rate, 2, channels, chunk).event() for chunk in chunks),
        AudioStop().event(),
    ]


async def exchange(port, events, until=("transcript", "error"), gap_s=0.0):
    """Send the events, and return the answers up to the last or to the connection's end."""
    async with AsyncTcpClient("127.0.0.1", port, read_timeout=60) as client:
        for event in events:
            await client.write_event(event)
            await asyncio.sleep(gap_s)
        answers = []
        while answer := await client.read_event():
            answers.append(answer)
            if answer.type in until:
                break
        return answers


def say(port, audio, gap_s=0.0, **layout):
    """Return the transcript's text."""
    answers = asyncio.run(exchange(port, command(audio, **layout), gap_s=gap_s))
    return Transcript.from_event(answers[-1]).text
