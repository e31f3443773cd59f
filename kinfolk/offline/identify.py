"""Names the faces and voices in one file."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from kinfolk.arbiter.recognition.fusion import main_person
from kinfolk.files import MediaFile
from kinfolk.offline.snapshot import Snapshot
from kinfolk.pipeline.naming import PersonTrack
from kinfolk.sensing.vision.face_quality import look_at
from kinfolk.sources.files.media import Photo, Recording, open_media
from kinfolk.values import SAMPLE_RATE_HZ, Box, Clip, Track, Utterance, Verdict

# A photo's subject is near its middle: a face at the edge counts for a tenth of its size.
_CENTRE_SPREAD = 0.1
_GLANCE_S, _SLIP_S = 0.001, 0.2
_MAX_POOLED = 32
_MAX_POOLED_S = 8


@dataclass(frozen=True)
class NamedFace:
    person: str | None
    confidence: float
    sure: bool
    box: tuple[int, int, int, int]


@dataclass(frozen=True)
class NamedVoice:
    person: str | None
    confidence: float
    sure: bool
    start: float
    end: float


@dataclass(frozen=True)
class Identification:
    file: str
    person: str | None
    confidence: float
    sure: bool
    faces: list[NamedFace]
    voices: list[NamedVoice]
    error: str | None


def identify_file(file: MediaFile, snapshot: Snapshot) -> Identification:
    found = _Found()
    with open_media(file) as media:
        if isinstance(media, Photo):
            _look(media, snapshot, found)
        else:
            _play(media, snapshot, found)
    faces = _distinct(found)
    main = main_person(faces[0].verdict if faces else None, _main_voice(found, snapshot))
    return Identification(
        file.name,
        *_named(main, snapshot),
        [NamedFace(*_named(f.verdict, snapshot), _box(f.face.box)) for f in faces],
        [
            NamedVoice(*_named(verdict, snapshot), round(start_s, 2), round(end_s, 2))
            for verdict, start_s, end_s in found.voices
        ],
        None if isinstance(media, Photo) else media.damage,
    )


@dataclass
class _Found:
    faces: dict[tuple[int, str | None], PersonTrack] = field(default_factory=dict)
    """The latest state of each track under each name that it has had."""
    prominence: defaultdict[tuple[int, str | None], float] = field(
        default_factory=lambda: defaultdict(float)
    )
    voices: list[tuple[Verdict, float, float]] = field(default_factory=list)
    longest: list[tuple[Utterance, Verdict]] = field(default_factory=list)

    def see(self, face: PersonTrack, weight: float) -> None:
        key = (face.face.id, face.verdict.person_id)
        self.faces[key] = replace(face, face=replace(face.face, looks=()))
        self.prominence[key] += weight * face.face.box.area


def _look(photo: Photo, snapshot: Snapshot, found: _Found) -> None:
    looks = look_at(photo.picture, snapshot.networks)
    tracks = [Track(id, 0.0, 0.0, look.box, (look,)) for id, look in enumerate(looks)]
    verdicts = snapshot.galleries.judge_faces(tracks, still=True)
    height, width = photo.picture.shape[:2]
    for track in tracks:
        box = track.box
        x, y = (box.x + box.width / 2) / width - 0.5, (box.y + box.height / 2) / height - 0.5
        found.see(
            PersonTrack(track, verdicts[track.id]), math.exp(-(x * x + y * y) / _CENTRE_SPREAD)
        )


def _play(recording: Recording, snapshot: Snapshot, found: _Found) -> None:
    seen_s: dict[int, float] = {}
    for result in snapshot.pipeline().play(recording.events()):
        for face in result.tracks or ():
            track = face.face
            found.see(face, track.last_s - seen_s.get(track.id, track.first_s) + _GLANCE_S)
            seen_s[track.id] = track.last_s
        for voice in result.turns:
            utterance, speaker = voice.encounter.utterance, voice.speaker
            found.voices.append((speaker.verdict, utterance.start_s, utterance.end_s))
            found.longest.append((utterance, speaker.voice))
            found.longest.sort(key=lambda heard: -heard[0].clip.speech_s)
            del found.longest[_MAX_POOLED:]
    # An unknown face that is gone at once is a slip of the tracker, unless there is no other.
    found.faces = {
        key: face
        for key, face in found.faces.items()
        if face.verdict.person_id or face.face.last_s - face.face.first_s > _SLIP_S
    } or found.faces


def _distinct(found: _Found) -> list[PersonTrack]:
    """Give each track the name that it had longest, and each name once. The main face is first."""
    by_track: dict[int, tuple[PersonTrack, float]] = {}
    for key in sorted(found.faces, key=lambda key: -found.prominence[key]):
        face, weight = by_track.get(key[0], (found.faces[key], 0.0))
        by_track[key[0]] = (face, weight + found.prominence[key])
    by_person: dict[object, tuple[PersonTrack, float]] = {}
    for id, (face, weight) in by_track.items():
        first, total = by_person.get(who := face.verdict.person_id or id, (face, 0.0))
        by_person[who] = (first, total + weight)
    for face, weight in by_track.values():  # A reflection makes its person the more prominent.
        if (person_id := face.verdict.repeats_id) in by_person:
            first, total = by_person[person_id]
            by_person[person_id] = (first, total + weight)
    return [face for face, _ in sorted(by_person.values(), key=lambda entry: -entry[1])]


def _main_voice(found: _Found, snapshot: Snapshot) -> Verdict | None:
    """Judge the speech of whoever speaks most as one, for a pause must not weaken the evidence."""
    alike = snapshot.networks.voice_embedder.calibration.same_similarity
    groups = [
        [
            utterance
            for utterance, verdict in found.longest
            if utterance.embedding @ seed.embedding >= alike
            and verdict.person_id in (None, seed_verdict.person_id or verdict.person_id)
        ]
        for seed, seed_verdict in found.longest
    ]
    if not groups:
        return None
    main = max(groups, key=lambda group: sum(utterance.clip.speech_s for utterance in group))
    if len(main) == 1:
        return snapshot.galleries.judge_voice(main[0])
    clip = Clip(np.concatenate([u.clip.audio for u in main])[: _MAX_POOLED_S * SAMPLE_RATE_HZ])
    pooled = replace(main[0], clip=clip, embedding=snapshot.networks.voice_embedder.embed(clip))
    return snapshot.galleries.judge_voice(pooled)


def _named(verdict: Verdict, snapshot: Snapshot) -> tuple[str | None, float, bool]:
    name = snapshot.name(verdict)
    return name, 0.0 if name is None else round(verdict.confidence, 4), verdict.sure


def _box(box: Box) -> tuple[int, int, int, int]:
    return round(box.x), round(box.y), round(box.width), round(box.height)
