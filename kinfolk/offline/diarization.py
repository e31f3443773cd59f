"""Audio-visual diarization: who is seen and who speaks when, with the whole recording to go by."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kinfolk.arbiter.recognition.clustering import Cluster, LeaderClustering
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.likeness import Thresholds, centroid
from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Calibration
from kinfolk.offline.observations import Appearance, Observations, Turn
from kinfolk.values import Probe
from kinfolk.words import Modality

_GLIMPSE_S = 1.0
"""Somebody unknown who is in the whole recording for less than this is left out."""


@dataclass(frozen=True)
class UnknownPerson:
    """Somebody unknown, told apart from the others by a face or by a voice."""

    modality: Modality
    group: int


Who = str | UnknownPerson
"""A member is their id."""


@dataclass(frozen=True)
class Span:
    """One person seen, or one person speaking, without a break."""

    who: Who
    modality: Modality
    start_s: float
    end_s: float
    confidence: float
    thumbnail: bytes = b""


def diarize(found: Observations, galleries: Galleries) -> list[Span]:
    faces = _faces(found.appearances, galleries)
    spans = [*faces.values(), *_voices(found.turns, faces, galleries.calibrations[Modality.VOICE])]
    total_s: defaultdict[Who, float] = defaultdict(float)
    for span in spans:
        total_s[span.who] += span.end_s - span.start_s
    return [s for s in spans if isinstance(s.who, str) or total_s[s.who] >= _GLIMPSE_S]


def cluster_voices(turns: Sequence[Turn], calibration: Calibration) -> list[Cluster[Turn]]:
    """Return the voices, the one heard most first."""
    clustering = LeaderClustering[Turn](Thresholds.of(Modality.VOICE, calibration).within_recording)
    return clustering.fit(
        Cluster(centroid([turn.voice], calibration), turn.voice.speech_s, [turn]) for turn in turns
    )


def _faces(appearances: Mapping[int, Appearance], galleries: Galleries) -> dict[int, Span]:
    calibration = galleries.calibrations[Modality.FACE]
    named = {seen: v for seen in appearances.values() if (v := seen.verdict(galleries)).person_id}
    who: dict[Appearance, Who | None] = {seen: verdict.person_id for seen, verdict in named.items()}
    threshold = Thresholds.of(Modality.FACE, calibration).within_recording
    strangers = LeaderClustering[Appearance](threshold, lambda new, old: old in new.beside).fit(
        Cluster(centroid([Probe(unit(seen.total))], calibration), seen.looks, [seen])
        for seen in appearances.values()
        if seen not in named
    )
    for number, stranger in enumerate(strangers):
        if any(seen.clear for seen in stranger.members):
            who |= dict.fromkeys(stranger.members, UnknownPerson(Modality.FACE, number))
    spans = {}
    for id, seen in appearances.items():
        if person := who.get(seen):
            confidence = named[seen].confidence if seen in named else 0.0
            spans[id] = Span(
                person, Modality.FACE, seen.start_s, seen.end_s, confidence, seen.thumbnail
            )
    return spans


def _voices(
    turns: Sequence[Turn], faces: Mapping[int, Span], calibration: Calibration
) -> Iterator[Span]:
    """Within one recording a voice is very like itself, so its turns vouch for one another."""
    same_member = Thresholds.of(Modality.VOICE, calibration).same_member
    centroids = {turn: centroid([turn.voice], calibration) for turn in turns}
    for number, cluster in enumerate(cluster_voices(turns, calibration)):
        stranger, voice = UnknownPerson(Modality.VOICE, number), cluster.members
        speaker = _speaker(voice, faces) or stranger
        named = [turn for turn in voice if turn.verdict.person_id == speaker]
        known = np.mean([centroids[turn] for turn in named], axis=0) if named else None
        by_face = (face.confidence for face in _talkers(voice, faces) if face.who == speaker)
        least = min([turn.verdict.confidence for turn in named] or by_face, default=0.0)
        for turn in voice:
            who, confidence = speaker, least
            if turn.verdict.person_id and (turn.verdict.sure or named):
                who, confidence = turn.verdict.person_id, turn.verdict.confidence
            elif known is not None and known @ centroids[turn] < same_member:
                who, confidence = stranger, 0.0  # A name is lent on more than a number is.
            yield Span(who, Modality.VOICE, turn.start_s, turn.end_s, confidence)


def _speaker(voice: Sequence[Turn], faces: Mapping[int, Span]) -> Who | None:
    """The member named for most of a voice's speech, or else the most frequent active speaker."""
    named: defaultdict[str | None, float] = defaultdict(float)
    for turn in voice:
        named[turn.verdict.person_id] += turn.voice.speech_s
    talkers = Counter(face.who for face in _talkers(voice, faces))
    return max(named, key=named.__getitem__) or next((w for w, _ in talkers.most_common(1)), None)


def _talkers(voice: Sequence[Turn], faces: Mapping[int, Span]) -> Iterator[Span]:
    """The faces whose lips went with a voice, once for each turn.

    Lips can match by chance, so a member's count only where the voice had their name as well. One
    who has no voice sample must instead match twice, and in at least half of the turns.
    """
    matches = [
        (t.verdict, faces[t.talker]) for t in voice if t.talker is not None and t.talker in faces
    ]
    times = Counter(face.who for _, face in matches)
    for verdict, face in matches:
        often = face.who not in verdict.log_odds and times[face.who] >= max(2, len(voice) / 2)
        if isinstance(face.who, UnknownPerson) or face.who == verdict.person_id or often:
            yield face
