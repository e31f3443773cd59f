"""Works out who is who, with the whole recording to go by."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.likeness import Thresholds, centroid
from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Calibration
from kinfolk.offline.observations import Appearance, Observations, Turn
from kinfolk.values import Vector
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


def _faces(appearances: Mapping[int, Appearance], galleries: Galleries) -> dict[int, Span]:
    calibration = galleries.calibrations[Modality.FACE]
    who: dict[int, Who] = {
        track_id: person_id
        for track_id, seen in appearances.items()
        if (person_id := _member(seen, galleries))
    }
    unknown = [track_id for track_id in appearances if track_id not in who]
    groups = _group(
        [centroid(unit(appearances[i].total)[None], [0], calibration) for i in unknown],
        [appearances[i].looks for i in unknown],
        Thresholds.of(Modality.FACE, calibration).within_recording,
        lambda new, group: appearances[unknown[new]].beside.isdisjoint(unknown[i] for i in group),
    )
    for number, group in enumerate(groups):
        if any(appearances[unknown[i]].clear for i in group):
            who |= {unknown[i]: UnknownPerson(Modality.FACE, number) for i in group}
    spans = {}
    for track_id, person in who.items():
        seen = appearances[track_id]
        confidence = (
            seen.confidences[person] / seen.votes[person] if isinstance(person, str) else 0.0
        )
        spans[track_id] = Span(
            person, Modality.FACE, seen.start_s, seen.end_s, confidence, seen.thumbnail
        )
    return spans


def _member(seen: Appearance, galleries: Galleries) -> str | None:
    """The name that a face had most of the time, or that it once had and all its looks bear out."""
    whole = galleries.judge_embedding(Modality.FACE, unit(seen.total)).person_id
    return seen.votes.most_common(1)[0][0] or (whole if seen.votes[whole] else None)


def _voices(
    turns: Sequence[Turn], faces: Mapping[int, Span], calibration: Calibration
) -> Iterator[Span]:
    """Within one recording a voice is very like itself, so its turns vouch for one another."""
    bars = Thresholds.of(Modality.VOICE, calibration)
    centroids = [centroid(turn.embedding[None], [turn.speech_s], calibration) for turn in turns]
    weights = [turn.speech_s for turn in turns]
    for number, group in enumerate(_group(centroids, weights, bars.within_recording)):
        stranger = UnknownPerson(Modality.VOICE, number)
        voice = [turns[i] for i in group]
        speaker = _speaker(voice, faces) or stranger
        named = [i for i in group if turns[i].verdict.person_id == speaker]
        known = np.mean([centroids[i] for i in named], axis=0) if named else None
        by_face = min(
            (f.confidence for f in _talkers(voice, faces) if f.who == speaker), default=0.0
        )
        least = min((turns[i].verdict.confidence for i in named), default=by_face)
        for i in group:
            verdict = turns[i].verdict
            who, confidence = speaker, least
            if verdict.person_id and (verdict.sure or named):
                who, confidence = verdict.person_id, verdict.confidence
            elif known is not None and known @ centroids[i] < bars.same_member:
                who, confidence = stranger, 0.0  # A name is lent on more than a number is.
            yield Span(who, Modality.VOICE, turns[i].start_s, turns[i].end_s, confidence)


def _speaker(voice: Sequence[Turn], faces: Mapping[int, Span]) -> Who | None:
    """The member named for most of a voice's speech, or else whoever was seen to talk most."""
    named: defaultdict[str | None, float] = defaultdict(float)
    for turn in voice:
        named[turn.verdict.person_id] += turn.speech_s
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


def _group(
    centroids: Sequence[Vector],
    weights: Sequence[float],
    same_likeness: float,
    may_join: Callable[[int, Sequence[int]], bool] = lambda new, group: True,
) -> list[list[int]]:
    """Each joins the group that it is most like. The weightiest go first, and found the groups."""
    groups: list[list[int]] = []
    means, totals = np.array(centroids), np.zeros(len(centroids))
    for new in sorted(range(len(centroids)), key=lambda i: -weights[i]):
        likeness = means[: len(groups)] @ centroids[new]
        alike = sorted(np.flatnonzero(likeness >= same_likeness), key=lambda g: -likeness[g])
        joined = next((g for g in alike if may_join(new, groups[g])), len(groups))
        if joined == len(groups):
            groups.append([])
        groups[joined].append(new)
        totals[joined] += weights[new]
        means[joined] += (centroids[new] - means[joined]) * weights[new] / totals[joined]
    return groups
