"""Captures a local microphone with PyAudio, or lists them all."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from kinfolk.errors import needs_extra
from kinfolk.sources.live.children.link import CaptureError, Parent, serve
from kinfolk.sources.live.children.pace import SOUND_CHUNK_S

_RATES_HZ = (16_000, 48_000, 44_100)
_SAMPLE_BYTES = (2, 4, 3)
_SEE_DOCTOR = "A room's settings on the page list the microphones, and so does kinfolk doctor."

Device: TypeAlias = dict[str, Any]


def capture(parent: Parent, source: str | None) -> None:
    """Record from the source. With none, send the index and name of each microphone."""
    with _portaudio() as audio:
        devices = [audio.get_device_info_by_index(i) for i in range(audio.get_device_count())]
        inputs = [device for device in devices if device["maxInputChannels"] > 0]
        if source is None:
            parent.send("microphones", found=[(d["index"], d["name"]) for d in inputs])
            return
        device = _default(audio) if source == "default" else choose(inputs, source)
        stream, rate_hz, width, channels = open_plainest(audio, device)
        try:
            while True:
                pcm = stream.read(round(SOUND_CHUNK_S * rate_hz), exception_on_overflow=False)
                parent.send_sound(pcm, rate_hz, width, channels)
        except OSError:
            raise CaptureError("It stopped. Check its cable and the sound server.") from None


def choose(inputs: list[Device], source: str) -> Device:
    """Return the microphone with that index or name, or the only one whose name contains it."""
    if source.isdecimal():
        found = [device for device in inputs if device["index"] == int(source)]
    else:
        found = [device for device in inputs if device["name"].casefold() == source.casefold()]
        found = found or [d for d in inputs if source.casefold() in d["name"].casefold()]
    if len(found) > 1:
        names = ", ".join(repr(device["name"]) for device in found)
        raise CaptureError(f"Several microphones match: {names}. Name one of them.")
    if not found:
        raise CaptureError(f"There is no such microphone, or it is in use. {_SEE_DOCTOR}")
    return found[0]


@contextmanager
def _portaudio() -> Iterator[Any]:
    """PortAudio looks for devices only as it starts, so each try starts it afresh."""
    with needs_extra("devices", "A local microphone"):
        import pyaudio
    audio = pyaudio.PyAudio()
    try:
        yield audio
    finally:
        audio.terminate()


def _default(audio: Any) -> Device:
    try:
        device: Device = audio.get_default_input_device_info()
    except OSError:
        raise CaptureError(
            "No microphone was found. Plug one in, and check that the sound server is running "
            "or that this account is in the group audio."
        ) from None
    return device


def open_plainest(audio: Any, device: Device) -> tuple[Any, int, int, int]:
    """Return a stream in the plainest format on offer, with its rate, width and channels."""
    most = device["maxInputChannels"]
    for width in _SAMPLE_BYTES:
        for rate_hz in dict.fromkeys([*_RATES_HZ, round(device["defaultSampleRate"])]):
            for channels in dict.fromkeys([1, min(2, most), most]):
                with suppress(OSError):
                    stream = audio.open(
                        input=True,
                        input_device_index=device["index"],
                        format=_format(width),
                        rate=rate_hz,
                        channels=channels,
                        frames_per_buffer=round(SOUND_CHUNK_S * rate_hz),
                    )
                    return stream, rate_hz, width, channels
    raise CaptureError(f"It cannot be opened: another program may be using it. {_SEE_DOCTOR}")


def _format(width: int) -> int:
    import pyaudio

    return int({2: pyaudio.paInt16, 3: pyaudio.paInt24, 4: pyaudio.paInt32}[width])


if __name__ == "__main__":
    serve(capture)
