"""Plays a file in real time, as if a camera and a microphone were taking it in."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from kinfolk import clock
from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile
from kinfolk.sensing.events import Frame, SensorState, Sound
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sources.files.media import Photo, open_media
from kinfolk.sources.files.recordings import Recording
from kinfolk.sources.live.addresses import describe
from kinfolk.sources.live.children.pace import SOUND_CHUNK_S, Pace
from kinfolk.sources.live.outlet import Outlet
from kinfolk.sources.live.stop_signal import Stop
from kinfolk.values import SAMPLE_RATE_HZ
from kinfolk.words import Modality

RETRY_S = 2.0
_CHUNK = round(SOUND_CHUNK_S * SAMPLE_RATE_HZ)
_PHOTO_INTERVAL_S = 0.2
_MAX_LATE_S = 2.0
"""After a longer hold-up, such as a suspend, playing goes on from where it was."""
_NEEDS_SCHEME = " If it is a URL, begin it with rtsp:// or http://."
_LACKS = {Modality.FACE: "The file has no picture.", Modality.VOICE: "The file has no sound."}


def play(source: str, outlets: Mapping[Modality, Outlet], stop: Stop) -> None:
    """Return when the file has been played, waiting for as long as it cannot be."""
    while True:
        try:
            with open_media(MediaFile(describe(source), Path(source).expanduser())) as media:
                return _play(media, outlets, stop)
        except BadInputError as error:
            hint = "" if describe(source) == source else _NEEDS_SCHEME
            for outlet in outlets.values():
                outlet.report(SensorState.UNAVAILABLE, f"{error}{hint}")
            stop.sleep(RETRY_S)


def _play(media: Photo | Recording, outlets: Mapping[Modality, Outlet], stop: Stop) -> None:
    recording = media if isinstance(media, Recording) else None
    has = {
        Modality.FACE: not recording or recording.has_picture,
        Modality.VOICE: recording and recording.has_sound,
    }
    for modality, outlet in outlets.items():
        if not has[modality]:
            outlet.report(SensorState.UNAVAILABLE, _LACKS[modality])
    playing = {modality: outlet for modality, outlet in outlets.items() if has[modality]}
    if not playing:
        return
    zero_s, pace = clock.now_s(), Pace()
    for due_s, event in _as_sensed(_events(media)):
        to = playing.get(Modality.FACE if isinstance(event, Frame) else Modality.VOICE)
        if to and (isinstance(event, Sound) or pace.admits(event.at_s, to.attention)):
            stop.sleep(zero_s + due_s - clock.now_s())
            if clock.now_s() > zero_s + due_s + _MAX_LATE_S:
                zero_s = clock.now_s() - due_s
            to.put(replace(event, at_s=zero_s + event.at_s))
    for outlet in playing.values():
        outlet.report(SensorState.ENDED, (recording and recording.damage) or "")


def _as_sensed(events: Iterator[Frame | Sound]) -> Iterator[tuple[float, Frame | Sound]]:
    """Give each event with when it is due: sound in a microphone's chunks, each once it is over."""
    start_s, audio = 0.0, np.zeros(0, np.float32)

    def chunks(until_s: float, least: int) -> Iterator[tuple[float, Sound]]:
        nonlocal start_s, audio
        while len(audio) >= least and start_s + SOUND_CHUNK_S <= until_s:
            sound, audio = Sound(start_s, audio[:_CHUNK]), audio[_CHUNK:]
            start_s += len(sound.audio) / SAMPLE_RATE_HZ
            yield start_s, sound

    for event in events:
        yield from chunks(event.at_s, _CHUNK)
        if isinstance(event, Frame):
            yield event.at_s, event
            continue
        if event.at_s > start_s + len(audio) / SAMPLE_RATE_HZ + 1e-3:
            yield from chunks(math.inf, 1)
            start_s = event.at_s
        audio = np.concatenate([audio, event.audio])
    yield from chunks(math.inf, 1)


def _events(media: Photo | Recording) -> Iterator[Frame | Sound]:
    if isinstance(media, Recording):
        return media.events()
    return (Frame(i * _PHOTO_INTERVAL_S, ArrayPixels(media.picture)) for i in count())
