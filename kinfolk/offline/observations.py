"""Plays a recording through the pipeline, and keeps a small note of each face and utterance."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import cv2

from kinfolk.arbiter.recognition.speaker import MAX_FACES_CHECKED
from kinfolk.offline.shots import Cuts, held
from kinfolk.pipeline.naming import PersonTrack
from kinfolk.pipeline.pipeline import Pipeline
from kinfolk.pipeline.turns import SpeechTurn
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sensing.vision.geometry import shrink
from kinfolk.values import Look, Vector, Verdict

_THUMBNAIL_PX = 72
_FIRST_PAIRS, _THEN_EVERY = 8, 5
"""The utterances that may show how far this recording's picture lags its sound. Each is costly."""
_FIRST_LOOKS, _LOOK_AGAIN_S = 4, 2.0
"""A late name is as good as an early one here, so an unknown face is looked at less than live."""


@dataclass(eq=False)
class Appearance:
    """One face track from beginning to end. It holds no frame, so hours of them are small."""

    start_s: float
    end_s: float
    total: Vector
    """The sum of the embeddings of its looks."""
    looks: int = 0
    latest_look_s: float = -1.0
    clear: bool = False
    """Whether any look had no flaw. Most objects that pass for a face have none such."""
    thumbnail: bytes = b""
    """A JPEG."""
    votes: Counter[str | None] = field(default_factory=Counter)
    """How often it was given each person's id."""
    confidences: dict[str, float] = field(default_factory=dict)
    """The sum over those votes."""
    beside: set[int] = field(default_factory=set)
    """The tracks that were in view with it, which are other people."""


@dataclass(frozen=True, eq=False)
class Turn:
    """One utterance."""

    start_s: float
    end_s: float
    speech_s: float
    embedding: Vector
    verdict: Verdict
    talker: int | None
    """The track whose lips went with it."""


@dataclass
class Observations:
    appearances: dict[int, Appearance] = field(default_factory=dict)
    turns: list[Turn] = field(default_factory=list)


def observe(pipeline: Pipeline, events: Iterable[Frame | Sound]) -> Observations:
    found, cuts = Observations(), Cuts()
    in_view: list[Appearance] = []

    def watched() -> Iterator[Frame | Sound]:
        for event in held(events):
            if isinstance(event, Frame):
                cuts.see(event)
            for seen in in_view:  # On screen until the frame that shows them gone.
                seen.end_s = max(seen.end_s, event.at_s)
            yield event

    for result in pipeline.play(watched()):
        if (faces := result.tracks) is not None:
            in_view = [_see(found, face, cuts) for face in faces]
            for face, seen in zip(faces, in_view, strict=True):
                seen.beside.update(other.face.id for other in faces if other is not face)
                if seen.looks >= _FIRST_LOOKS and seen.end_s < seen.latest_look_s + _LOOK_AGAIN_S:
                    pipeline.perception.settle(face.face.id, steady=True)
        for voice in result.turns:
            if len(found.turns) < _FIRST_PAIRS or len(found.turns) % _THEN_EVERY == 0:
                _time_lips(voice, pipeline)
            found.turns.append(_hear(voice))
    return found


def _see(found: Observations, face: PersonTrack, cuts: Cuts) -> Appearance:
    track, verdict = face.face, face.verdict
    if not (seen := found.appearances.get(track.id)):
        start_s, nothing = cuts.arrival_s(track.box, track.first_s), 0 * track.looks[0].embedding
        seen = found.appearances[track.id] = Appearance(start_s, track.last_s, nothing)
    for look in track.looks:
        if look.at_s > seen.latest_look_s:
            if not seen.thumbnail or not (seen.clear or look.flaws):
                seen.thumbnail, seen.clear = _thumbnail(look), not look.flaws
            seen.total += look.embedding
            seen.looks += 1
            seen.latest_look_s = look.at_s
    seen.votes[person_id := verdict.person_id] += 1
    if person_id is not None:
        seen.confidences[person_id] = seen.confidences.get(person_id, 0.0) + verdict.confidence
    return seen


def _time_lips(voice: SpeechTurn, pipeline: Pipeline) -> None:
    for track in voice.encounter.tracks:
        if track.id == voice.speaker.track_id and voice.speaker.voice.sure:
            pipeline.perception.note_true_pair(voice.encounter, track)


def _hear(voice: SpeechTurn) -> Turn:
    encounter, speaker = voice.encounter, voice.speaker
    tracks = sorted(encounter.tracks, key=lambda track: -track.box.area)
    talker = speaker.track_id
    if talker is None and speaker.verdict.person_id is None:
        talking = [track.id for track in tracks[:MAX_FACES_CHECKED] if encounter.is_talking(track)]
        talker = talking[0] if len(talking) == 1 else None
    said = encounter.utterance
    return Turn(
        said.start_s, said.end_s, said.clip.speech_s, said.embedding, speaker.verdict, talker
    )


def _thumbnail(look: Look) -> bytes:
    small = shrink(look.crop.pixels, _THUMBNAIL_PX, _THUMBNAIL_PX)
    return cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, 80))[1].tobytes()
