"""Counts what a room sees and hears: a bounded number of the latest, in memory, with no names."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple, TypeVar

import numpy as np

from kinfolk.daemon.status.report import (
    CameraFigures,
    FaceFigures,
    PeopleFigures,
    RoomFigures,
    SpeechFigures,
    Uncounted,
)
from kinfolk.pipeline.naming import NamedFace
from kinfolk.pipeline.person_tracks import PersonTrack
from kinfolk.pipeline.pipeline import StepResult
from kinfolk.sensing.events import Frame, SensorChange, Sound
from kinfolk.sensing.perception import Perception, RoomEvent
from kinfolk.sensing.skips import Skip, SkipReason
from kinfolk.values import SAMPLE_RATE_HZ
from kinfolk.words import Flaw, Modality

DARK_LEVEL = 25
"""Of a picture's mean, out of 255."""
DEAD_DB = -90
"""Below the last bit of 16. The quietest real room is far above it."""
MAX_VIEWS, MAX_UTTERANCES, MAX_COMMANDS = 300, 100, 20
"""Raising them steadies the figures, but advice then lingers after it has been followed."""
KEPT_S = 7 * 86_400
_DEAD_PEAK = 10 ** (DEAD_DB / 20)
_NEW_FOR_S, _NEW_EVERY_S, _SETTLED_EVERY_S = 30.0, 1.0, 60.0
"""A newcomer is counted often, and later seldom, so that one sleeper does not outweigh a day."""
_RATE_OVER_S = 2.0
_FULL_RATE_SPANS = 4
_SKIP_SHOWN_S = 5.0
_NO_FACE = "somebody is in view, but their face is not"


class _View(NamedTuple):
    at_s: float
    visit: int
    named: bool
    in_the_dark: bool
    has_face: bool
    width_px: float
    """The face's, or else the body's."""
    flaws: frozenset[Flaw] = frozenset()
    frontal: bool = False


class _Heard(NamedTuple):
    at_s: float
    named: bool
    flaws: frozenset[Flaw]
    television: bool


Counted = TypeVar("Counted", _View, _Heard)


class FrameRate:
    """A rate that Kinfolk has lowered itself says nothing of the camera, so two are kept."""

    def __init__(self) -> None:
        self.now: float | None = None
        self._best, self._full_spans = 0.0, 0
        self._began_s, self._frames, self._is_full = -math.inf, 0, True

    @property
    def full(self) -> float | None:
        return self._best if self._full_spans >= _FULL_RATE_SPANS else None

    def note(self, at_s: float, is_full: bool) -> None:
        self._frames, self._is_full = self._frames + 1, self._is_full and is_full
        if (span_s := at_s - self._began_s) < _RATE_OVER_S:
            return
        if span_s < math.inf:
            self.now = round(self._frames / span_s, 1)
            self._best = max(self._best, self.now)
            self._full_spans += self._is_full
        self._began_s, self._frames, self._is_full = at_s, 0, is_full


class RoomMeter:
    """For the pipeline's thread, bar `figures`, which only takes copies."""

    def __init__(self) -> None:
        self._views: deque[_View] = deque(maxlen=MAX_VIEWS)
        self._speech: deque[_Heard] = deque(maxlen=MAX_UTTERANCES)
        self._commands: deque[_Heard] = deque(maxlen=MAX_COMMANDS)
        self._visits: dict[int, tuple[float, float]] = {}
        """When each person in view came, and when they are next counted."""
        self._rate, self._camera, self._looked_s = FrameRate(), CameraFigures(), -math.inf
        self._uncounted: tuple[Uncounted, ...] = ()
        self._skips: dict[str, Skip] = {}
        self._silent_s, self._has_sounded = 0.0, False

    def note(
        self, event: RoomEvent, result: StepResult, perception: Perception, is_full: bool
    ) -> None:
        """`is_full` says that the camera is asked for all its frames, and none is dropped."""
        match event:
            case Frame():
                self._rate.note(event.at_s, is_full)
                if perception.latest and event.at_s - self._looked_s >= _RATE_OVER_S:
                    self._look(perception.latest)
            case Sound(audio=audio):
                is_silent = np.abs(audio).max(initial=0) < _DEAD_PEAK
                self._silent_s = self._silent_s + len(audio) / SAMPLE_RATE_HZ if is_silent else 0.0
                self._has_sounded |= not is_silent
            case SensorChange(modality=Modality.FACE):
                self._rate, self._skips = FrameRate(), {}
            case SensorChange():
                self._silent_s, self._has_sounded = 0.0, False
        if result.faces is not None:
            self._see(result.faces, result.people or (), result.at_s)
        for skip in result.skips:
            if skip.box:
                self._skips = self._skips | {skip.reason: skip}
        for turn in result.turns:
            said, is_command = turn.encounter.utterance, turn.speech.command
            playing = not is_command and perception.screens.was_playing(said.start_s, said.end_s)
            heard = _Heard(result.at_s, turn.speech.id is not None, said.flaws, playing)
            (self._commands if is_command else self._speech).append(heard)

    def start_afresh(self) -> None:
        """What went unnamed before an enrollment says nothing of how well it works now."""
        for counted in self._views, self._speech, self._commands:
            counted.clear()
        self._visits = {}

    def figures(self, at_s: float) -> RoomFigures:
        views = _kept(self._views, at_s)
        faces = [view for view in views if view.has_face]
        skips = (s for s in self._skips.values() if at_s - s.at_s < _SKIP_SHOWN_S)
        passed_over = (Uncounted(s.reason, round(s.box.width)) for s in skips if s.box)
        return RoomFigures(
            replace(self._camera, frames_per_s=self._rate.now, full_frames_per_s=self._rate.full),
            PeopleFigures(
                len(views),
                len({view.visit for view in views}),
                _share(views, lambda view: view.named),
                _share(views, lambda view: view.has_face),
                _share(views, lambda view: view.in_the_dark),
                _median(view.width_px for view in views if not view.has_face),
            ),
            FaceFigures(
                len(faces),
                _median(face.width_px for face in faces),
                _share(faces, lambda face: Flaw.FAR in face.flaws),
                _share(faces, lambda face: Flaw.DARK in face.flaws),
                _share(faces, lambda face: not face.frontal),
            ),
            _speech_figures(_kept(self._speech, at_s)),
            _speech_figures(_kept(self._commands, at_s)),
            round(self._silent_s),
            self._has_sounded,
            (*self._uncounted, *passed_over),
        )

    def _look(self, frame: Frame) -> None:
        grey, self._looked_s = frame.pixels.grey(), frame.at_s
        height, width = grey.shape
        if self._camera.width_px not in (None, width):  # Another stream has other sizes.
            self._views.clear()
            self._visits = {}
        self._camera = CameraFigures(width, height, dark=bool(grey[::8, ::8].mean() < DARK_LEVEL))

    def _see(self, faces: Sequence[NamedFace], people: Sequence[PersonTrack], at_s: float) -> None:
        listed = {person.face.id for person in people if person.face and person.is_listed}
        self._uncounted = (
            *(_uncounted(named) for named in faces if named.face.id not in listed),
            *[Uncounted(_NO_FACE)] * any(not (p.face or p.is_listed) for p in people),
        )
        # The first count waits, since a name takes a moment.
        new = at_s, at_s + _NEW_EVERY_S
        self._visits = {person.id: self._visits.get(person.id, new) for person in people}
        for person in people:
            came_s, due_s = self._visits[person.id]
            if at_s >= due_s:
                wait_s = _NEW_EVERY_S if at_s - came_s < _NEW_FOR_S else _SETTLED_EVERY_S
                self._visits[person.id] = came_s, max(due_s + wait_s, at_s + wait_s / 2)
                self._views.append(_view_of(person, at_s, self._camera.dark))


def _view_of(person: PersonTrack, at_s: float, in_the_dark: bool) -> _View:
    known = at_s, person.id, person.verdict.person_id is not None, in_the_dark
    if person.face is None:
        return _View(*known, False, min(person.box.width, person.box.height))
    look = person.face.looks[-1]
    return _View(*known, True, person.face.box.width, look.flaws, look.frontal)


def _uncounted(named: NamedFace) -> Uncounted:
    look = named.face.looks[-1]
    flaws = [*sorted(look.flaws - {Flaw.DOUBTFUL}), *["turned away"] * (not look.frontal)]
    reason = named.skipped or SkipReason.NEW
    return Uncounted(f"{reason} ({', '.join(flaws)})" if flaws else reason, round(look.box.width))


def _speech_figures(heard: Sequence[_Heard]) -> SpeechFigures:
    return SpeechFigures(
        len(heard),
        _share(heard, lambda said: said.named),
        _share(heard, lambda said: Flaw.CLIPPED in said.flaws),
        _share(heard, lambda said: bool(said.flaws & {Flaw.QUIET, Flaw.BACKGROUND})),
        _share(heard, lambda said: not said.named and Flaw.SHORT in said.flaws),
        _share(heard, lambda said: not said.named and said.television),
    )


def _kept(counted: deque[Counted], at_s: float) -> list[Counted]:
    return [each for each in counted.copy() if at_s - each.at_s < KEPT_S]


def _share(counted: Sequence[Counted], holds: Callable[[Counted], bool]) -> float | None:
    return round(sum(map(holds, counted)) / len(counted), 2) if counted else None


def _median(sizes_px: Iterable[float]) -> int | None:
    return round(median(sizes)) if (sizes := list(sizes_px)) else None
