"""One room's events in; its faces, its speech and the encounters between them out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from kinfolk.cancellation import stop_if_cancelled
from kinfolk.embeddings.interface import Networks
from kinfolk.sensing.active_speaker.av_offset import LAGS_S, AvOffset
from kinfolk.sensing.active_speaker.detector import SeenLips
from kinfolk.sensing.audio.segmenter import Segment, Segmenter
from kinfolk.sensing.audio.utterances import Spoken, make_utterances
from kinfolk.sensing.commands import CommandUnderWay, VoiceCommand
from kinfolk.sensing.events import Frame, SensorChange, SensorEvent, Sound, Tick
from kinfolk.sensing.screens.finder import ScreenFinder
from kinfolk.sensing.sight import Sight
from kinfolk.sensing.skim import MAX_HELD_S, Skim
from kinfolk.sensing.skips import Skip
from kinfolk.sensing.vision.pixels import RotatedPixels
from kinfolk.settings import Region
from kinfolk.values import Body, Encounter, Track
from kinfolk.words import Flaw, Modality

_REPEAT_S = 0.5
_CAMERA_GAP_S = 3.0
"""After this long with no frame, nobody can say that the faces are the same ones."""
_ECHO_S = 1.5
"""Round a command, the room's own microphone hears the wake word before, and may lag after."""

RoomEvent: TypeAlias = SensorEvent | CommandUnderWay | VoiceCommand


@dataclass(frozen=True)
class Percept:
    tracks: tuple[Track, ...] | None = None
    """All faces in view, or None when this event brought no news of them."""
    speaking: bool = False
    heard: tuple[Encounter, ...] = ()
    """At once when an utterance ends: for naming."""
    complete: tuple[Encounter, ...] = ()
    """The same utterances once a lagging camera has caught up: for learning."""
    begun: Encounter | None = None
    """The first words of an utterance that is under way, if `hears_beginnings` asks for them."""
    skips: tuple[Skip, ...] = ()
    bodies: tuple[Body, ...] = ()
    """All that are followed, whenever there are `tracks`."""


class Perception:
    """Synchronous, for one thread at a time. The same events always give the same answers."""

    def __init__(
        self,
        networks: Networks,
        room: str,
        offset: AvOffset,
        ignore: Sequence[Region] = (),
        rotate: int = 0,
        satellite_offset: AvOffset | None = None,
        screens: ScreenFinder | None = None,
    ) -> None:
        self._rotate = rotate
        self.ignore = ignore
        self.hears_beginnings = self.skims = False
        self._skim = Skim()
        self.dozed_s = -math.inf
        """When the camera last dozed. The frames after one from before then may come late."""
        self.latest: Frame | None = None
        self.networks, self.room, self.offset = networks, room, offset
        self.satellite_offset = satellite_offset or AvOffset()
        """A satellite has its own clock, and so its own offset."""
        self.command = CommandUnderWay(-math.inf, -math.inf)
        """The latest."""
        self.sight, self._segmenter = (
            Sight(networks, screens or ScreenFinder()),
            Segmenter(networks.vad),
        )
        self._waiting: list[tuple[Spoken, bool]] = []
        """For the camera to catch up. The flag marks a command."""
        self._told_s = 0.0
        self._soundless_s = math.inf
        self._camera_worked = False

    @property
    def screens(self) -> ScreenFinder:
        return self.sight.screens

    @property
    def sound_due_s(self) -> float:
        """Sound that is held back until this time delays no name."""
        return self._segmenter.next_end_s

    def step(self, event: RoomEvent) -> Percept:
        stop_if_cancelled()
        match event:
            case SensorChange():
                return self._change(event.modality)
            case CommandUnderWay():
                self.command = event
                return Percept(None, self._segmenter.speaking)
            case VoiceCommand():
                return self._hear_command(event)
        tracks: tuple[Track, ...] | None = None
        complete: tuple[Encounter, ...] = ()
        if self.latest and self._breaks_off(self.latest, event):
            complete, tracks = self._lose_camera(), ()
        if isinstance(event, Frame) and self._skim.takes(event.at_s, self.skims and tracks is None):
            if self._rotate:
                event = Frame(event.at_s, RotatedPixels(event.pixels, self._rotate))
            self.latest, self._camera_worked = event, True
            news = self.sight.see(event, self.ignore)
            if news or tracks is not None or abs(event.at_s - self._told_s) >= _REPEAT_S:
                self._told_s = event.at_s
                tracks = self.sight.tracks()
        heard = self._hear(self._listen(event))
        complete += self._complete(self.latest.at_s if self.latest else math.inf)
        skips, self._segmenter.skips = (*self.sight.take_skips(), *self._segmenter.skips), []
        speaking, begun = self._segmenter.speaking, self._beginning()
        return Percept(tracks, speaking, heard, complete, begun, skips, self.sight.bodies)

    def finish(self) -> Percept:
        """End what is under way, as at the end of a file. Other events may follow."""
        heard = self._hear(self._segmenter.finish())
        return Percept(None, False, heard, self._lose_camera())

    def reset(self, modality: Modality) -> None:
        """Drop all that one sense holds, after an error in it. The other is not disturbed."""
        if modality is Modality.FACE:
            self.sight.break_off(for_good=True)
            self.latest = None
        else:
            self._segmenter, self._waiting = Segmenter(self.networks.vad), []

    def settle(self, track_id: int, steady: bool) -> None:
        """Say whether a track's verdict is steady, in which case it needs fewer embeddings."""
        self.sight.settle(track_id, steady)

    def _listen(self, event: Frame | Sound | Tick) -> list[Segment]:
        if isinstance(event, Sound):
            self._soundless_s = math.inf
            return self._segmenter.hear(event)
        # On a busy machine a frame may overtake sound that is still on its way.
        self._soundless_s = min(self._soundless_s, event.at_s)
        if isinstance(event, Frame) and event.at_s - self._soundless_s < _REPEAT_S:
            return []
        return self._segmenter.wait(event.at_s)

    def _change(self, modality: Modality) -> Percept:
        if modality is Modality.VOICE:
            heard = self._hear(self._segmenter.finish())
            return Percept(None, False, heard, () if self.latest else self._complete(math.inf))
        if self._camera_worked:
            self._camera_worked = False
            self.offset.doubt()
            self.satellite_offset.doubt()
        return Percept((), self._segmenter.speaking, (), self._lose_camera())

    def _breaks_off(self, latest: Frame, event: SensorEvent) -> bool:
        waited_s = event.at_s - latest.at_s
        gap_s = _CAMERA_GAP_S + (MAX_HELD_S if latest.at_s <= self.dozed_s else 0)
        return waited_s > gap_s or (isinstance(event, Frame) and waited_s < -0.5)

    def _lose_camera(self) -> tuple[Encounter, ...]:
        complete = self._complete(math.inf)
        self.sight.break_off(for_good=False)
        self.latest = None
        return complete

    def _hear(self, segments: list[Segment]) -> tuple[Encounter, ...]:
        spoken = [part for segment in segments for part in self._utterances(segment)]
        self._waiting += [(part, False) for part in spoken]
        return tuple(map(self._encounter, spoken))

    def _hear_command(self, command: VoiceCommand) -> Percept:
        if Flaw.MIXED not in command.whole.utterance.flaws:
            self._waiting += [(part, True) for part in command.parts]
        return Percept(None, self._segmenter.speaking, (self._encounter(command.whole, True),))

    def _utterances(self, segment: Segment) -> list[Spoken]:
        """A command that two microphones hear must be told once, and vouch for a lesson once."""
        middle_s, command = sum(segment.span_s) / 2, self.command
        is_echo = command.began_s - _ECHO_S <= middle_s <= command.at_s + _ECHO_S
        return [] if is_echo else make_utterances(segment, self.networks.voice_embedder)

    def _beginning(self) -> Encounter | None:
        segment = self._segmenter.beginning() if self.hears_beginnings else None
        spoken = self._utterances(segment) if segment else ()
        return self._encounter(spoken[0]) if spoken else None

    def _complete(self, now_s: float) -> tuple[Encounter, ...]:
        complete = []
        while self._waiting and now_s >= self._waiting[0][0].utterance.end_s + LAGS_S[-1]:
            complete.append(self._encounter(*self._waiting.pop(0)))
        return tuple(complete)

    def _encounter(self, spoken: Spoken, command: bool = False) -> Encounter:
        """Return what the camera has seen so far of some speech."""
        (utterance, segment), offset = spoken, self.satellite_offset if command else self.offset
        lag_s = offset.offset_s or 0.0
        middle_s = (utterance.start_s + utterance.end_s) / 2 + lag_s
        reach_s = 0.4 * (utterance.end_s - utterance.start_s)
        if self.latest:
            middle_s = min(middle_s, self.latest.at_s)
        faces = [
            face
            for face in self.sight.recent_faces()
            if face.first_s <= middle_s + reach_s and face.last_s >= middle_s - reach_s
        ]
        from_s, to_s = segment.start_s + LAGS_S[0], utterance.end_s + LAGS_S[-1]
        patches = {f.id: [g for g in f.patches if from_s <= g.at_s <= to_s] for f in faces}
        lips = SeenLips(self.networks.talking_detector, segment, patches, offset)
        tracks = tuple(map(self.sight.track, faces))
        return Encounter(self.room, tracks, utterance, lips, command)
