"""The index of one recording: for each person, the stretches in which they are seen or speak."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from kinfolk.errors import BadInputError
from kinfolk.files import MediaFile
from kinfolk.names import name_key
from kinfolk.offline.diarization import Span, UnknownPerson, Who, diarize
from kinfolk.offline.observations import observe
from kinfolk.offline.snapshot import Snapshot
from kinfolk.sensing.events import Frame, Sound
from kinfolk.sources.files.media import Photo, open_media
from kinfolk.words import Modality

_T = TypeVar("_T")

_BRIDGED_S = 0.6
"""A breath, or a face lost for a few frames, does not end a stretch."""


@dataclass(frozen=True)
class Stretch:
    """Times are in seconds. This is a row of the table, of CSV and of JSON."""

    person: str | None
    """None for someone unknown."""
    label: str
    """The name, or "Unknown 1", "Unknown 2" in order of first appearance."""
    start: float
    end: float
    seen: bool
    speaking: bool
    confidence: float

    @property
    def doing(self) -> str:
        if not self.speaking:
            return "on screen"
        return "speaking" if self.seen else "speaking, not seen"

    def cells(self) -> tuple[str, ...]:
        """Return start, end, who, what and confidence, for people to read."""
        confidence = "" if self.person is None else f"{self.confidence:.0%}"
        return clock(self.start), clock(self.end), self.label, self.doing, confidence


@dataclass(frozen=True)
class Role:
    """All that one person does in the recording."""

    person: str | None
    label: str
    seen: Sequence[Span]
    speaking: Sequence[Span]

    def stretches(self) -> Iterator[Stretch]:
        spans = {span: (span.start_s, span.end_s) for span in (*self.seen, *self.speaking)}
        for start_s, end_s, active in sweep(spans):
            modalities = {span.modality for span in active}
            yield Stretch(
                self.person,
                self.label,
                start_s,
                end_s,
                seen=Modality.FACE in modalities,
                speaking=Modality.VOICE in modalities,
                confidence=round(max(span.confidence for span in active), 4),
            )


@dataclass(frozen=True)
class Index:
    file: str
    duration_s: float
    roles: Sequence[Role]
    """In order of first appearance."""
    damage: str | None = None
    """Set when only a part of the file could be read."""

    def stretches(self) -> list[Stretch]:
        stretches = (stretch for role in self.roles for stretch in role.stretches())
        return sorted(stretches, key=lambda stretch: stretch.start)


def index_file(
    file: MediaFile,
    snapshot: Snapshot,
    on_progress: Callable[[float, float | None], None] = lambda done_s, total_s: None,
) -> Index:
    reached_s = 0.0

    def reported(events: Iterable[Frame | Sound], total_s: float | None) -> Iterator[Frame | Sound]:
        nonlocal reached_s
        for event in events:
            if int(event.at_s) > int(reached_s):
                on_progress(event.at_s, total_s)
            reached_s = max(reached_s, event.at_s)
            yield event

    with open_media(file) as media:
        if isinstance(media, Photo):
            raise BadInputError(f"{file.name} is a photo. `kinfolk identify` names its faces.")
        found = observe(snapshot, reported(media.events(), media.duration_s), talkers=True)
    spans = diarize(found, snapshot.galleries)
    duration_s = max([round(reached_s, 2), *(round(span.end_s, 2) for span in spans)])
    return Index(file.name, duration_s, roles_of(spans, snapshot.names), media.damage)


def roles_of(spans: Iterable[Span], names: Mapping[str, str]) -> list[Role]:
    by_who: defaultdict[Who, list[Span]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.start_s):
        span = replace(span, start_s=round(span.start_s, 2), end_s=round(span.end_s, 2))
        if span.end_s > span.start_s:
            by_who[span.who].append(span)
    taken = set(map(name_key, names.values()))
    numbered = (f"Unknown {number}" for number in itertools.count(1))
    labels = (label for label in numbered if name_key(label) not in taken)
    roles = []
    for who, own in by_who.items():
        person = None if isinstance(who, UnknownPerson) else names[who]
        seen, speaking = (_bridged(s for s in own if s.modality is m) for m in Modality)
        roles.append(Role(person, person or next(labels), seen, speaking))
    return roles


def sweep(times_s: Mapping[_T, tuple[float, float]]) -> Iterator[tuple[float, float, list[_T]]]:
    """Cut time at every start and end, by a sweep line. Yield each piece with what covers it."""
    waiting = sorted(times_s, key=lambda item: -times_s[item][0])
    active: list[_T] = []
    for start_s, end_s in itertools.pairwise(sorted({*itertools.chain(*times_s.values())})):
        while waiting and times_s[waiting[-1]][0] <= start_s:
            active.append(waiting.pop())
        if active := [item for item in active if times_s[item][1] > start_s]:
            yield start_s, end_s, active


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{f'{hours}:{minutes:02}' if hours else minutes}:{tenths / 10:04.1f}"


def _bridged(spans: Iterable[Span]) -> list[Span]:
    """Join spans, sorted by their starts, that overlap or nearly touch."""
    joined: list[Span] = []
    for span in spans:
        if joined and span.start_s - joined[-1].end_s <= _BRIDGED_S:
            last = joined[-1]
            share = (span.end_s - span.start_s) / (max(span.end_s, last.end_s) - last.start_s)
            confidence = last.confidence + share * (span.confidence - last.confidence)
            joined[-1] = replace(last, end_s=max(last.end_s, span.end_s), confidence=confidence)
        else:
            joined.append(span)
    return joined
