"""Enrolling a voice through a room's satellite: the microphone that will really hear it."""

import queue
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace

from kinfolk.clock import now_s
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.pause_watch import PauseWatch
from kinfolk.daemon.satellite import Arming, armed
from kinfolk.enrollment.progress import Progress, Stage
from kinfolk.enrollment.speech import WANTED_SPEECH_S, SpeechCollector
from kinfolk.errors import RefusedError
from kinfolk.household.enrollments import roster_for, store_enrollment
from kinfolk.results import Enrolled
from kinfolk.settings import Room
from kinfolk.values import Utterance

ARMED_S = 300.0
QUIET_S = 90.0
"""Nobody's commands work in the room meanwhile, so one who has walked away must not hold it."""
_PROGRESS_EVERY_S = 0.125
_SENTENCE_S = 3.5
_INSTRUCTION = "Say the wake word to the satellite, then this or anything else. Nothing is run."
# None of these is a command, in case one is read out after the enrollment has ended.
_SENTENCES = (
    "The brown dog jumped over a puddle, shook water on everyone, and ran off to the orchard.",
    "We watched three huge ships sail slowly through the evening fog, just beyond the bridge.",
    "My favourite yellow jacket usually hangs behind the shed, next to a pair of old shoes.",
    "A cup of hot chocolate is just the thing after a long, chilly walk along the shore.",
    "Six thirsty sheep were grazing by the church while the village boys flew their kite.",
    "Her uncle measures flour, sugar and ginger with great care, and never writes it down.",
)


def enroll_by_satellite(
    home: OpenHome, name: str, room: Room, twin: bool
) -> Generator[Progress | Enrolled]:
    """Yield progress, and last the result. Closed, paused or expired, it stores nothing."""
    with home.control.enrolling(room) as pause:
        if home.control.paused:
            raise RefusedError("Kinfolk is paused, so it hears nobody.", "Run `kinfolk resume`.")
        yield from _listen(home, name, room, twin, pause)


def _listen(
    home: OpenHome, name: str, room: Room, twin: bool, pause: PauseWatch
) -> Generator[Progress | Enrolled]:
    household = home.household
    roster = roster_for(household, name, twin)
    collector = SpeechCollector(
        household.networks, roster, str(room.through_satellite().microphone)
    )
    heard: queue.SimpleQueue[Utterance] = queue.SimpleQueue()
    advice = None
    latest_s = now_s() + ARMED_S
    arming = Arming(heard.put, min(latest_s, now_s() + QUIET_S))
    with pause.holding(lambda: armed(room, arming)):
        while collector.speech_s < WANTED_SPEECH_S and not (pause.asked_to_end and heard.empty()):
            home.control.poll()
            pause.stop_if_interrupted()
            if now_s() > arming.until_s:
                raise RefusedError(
                    f"The enrollment ran out of time, and nothing was stored. Commands in "
                    f"{room.name} work again. Check that its satellite uses Kinfolk's proxy."
                )
            yield _progress(collector.speech_s, advice)
            with suppress(queue.Empty):
                advice = collector.hear(heard.get(timeout=_PROGRESS_EVERY_S))
                if advice is None:
                    arming.until_s = min(latest_s, now_s() + QUIET_S)
            if collector.mismatch and collector.left_out_s >= WANTED_SPEECH_S:
                break
        # The last chance to notice that the client has gone.
        yield replace(_progress(collector.speech_s, advice), step=Stage.DONE)
    if not (clips := collector.clips()):
        if collector.mismatch:
            raise RefusedError(f"The voice {roster.explain(collector.mismatch)}")
        raise RefusedError("The satellite heard too little speech, so nothing was stored.")
    notes = []
    if left_out_s := round(collector.left_out_s):
        notes.append(f"Left out {left_out_s} s of speech that sounded like somebody else.")
    with pause.storing():
        enrolled = store_enrollment(household, roster, clips, (), notes, {})
    yield enrolled


def _progress(speech_s: float, advice: str | None) -> Progress:
    return Progress(
        step=Stage.SPEECH,
        instruction=_INSTRUCTION,
        sentence=_SENTENCES[int(speech_s / _SENTENCE_S) % len(_SENTENCES)],
        advice=(advice,) if advice else (),
        missing=(),
        poses={},
        speech_s=speech_s,
        wanted_speech_s=WANTED_SPEECH_S,
        level=None,
        preview=[],
    )
