"""Who is in one room, and who has arrived or left."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from kinfolk.calibration import Calibration
from kinfolk.pipeline.events import Departure, Event, Occupancy, Presence, Topic
from kinfolk.pipeline.naming import NamedFace
from kinfolk.pipeline.visitors import Visitors
from kinfolk.values import Verdict
from kinfolk.words import Modality


@dataclass(frozen=True)
class PresenceParameters:
    leave_after_s: float = 30.0
    """How long a stay outlasts its evidence. Raising it delays each departure."""
    speaking_for_s: float = 2.0
    """Bridges the pause between two sentences. Raising it shows a silent person as speaking."""


@dataclass
class Stay:
    """The evidence that one person, or someone unknown, is in the room."""

    confidence: float = 0.0
    sensed_s: dict[Modality, float] = field(default_factory=dict)
    count: int = 1


class RoomPresence:
    """People are keyed by id, and everyone unknown by None."""

    def __init__(self, room: str, parameters: PresenceParameters, faces: Calibration) -> None:
        self.stays: dict[str | None, Stay] = {}
        self.present: tuple[Presence, ...] = ()
        """The stays, as of the latest `report`."""
        self.occupancy = Occupancy(room)
        """As of the latest `report`."""
        self.nearest: Collection[str | None] = ()
        self.speaking: Collection[str | None] = ()
        self.working = dict.fromkeys(Modality, True)
        """Whether each sensor works. Whoever leaves unwatched may still be there."""
        self._room, self._parameters = room, parameters
        self._visitors = Visitors(parameters.leave_after_s, faces)
        self._speaking_until_s = 0.0

    def see(self, tracks: Sequence[NamedFace], named_ids: Collection[int], at_s: float) -> None:
        """Take in all the tracks in view, and the ids of those that are or were a member's."""
        counted = [track for track in tracks if not track.skipped]
        for track in counted:
            self._sensed(track.verdict, Modality.FACE, at_s)
        unknown = [track.face for track in counted if track.verdict.person_id is None]
        self._visitors.see(unknown, at_s)
        if unknown:
            self.stays[None].count = len(unknown)
        elif self._visitors.were_members(named_ids):
            self.drop(None)
        largest = max(counted, key=lambda track: track.face.box.area, default=None)
        self.nearest = () if largest is None else (largest.verdict.person_id,)

    def hear(self, verdict: Verdict, seen: bool, ended_s: float, at_s: float) -> None:
        """Take in an utterance. `seen` says that a face in the room spoke it.

        An unknown voice is most often a television, so it never begins a stay. It is a visitor's
        only while one is in view, and was seen to talk or has no member for company.
        """
        visitors = self._visitors.in_view and (seen or self.stays.keys() == {None})
        counts = verdict.person_id is not None or visitors
        if counts:
            self._sensed(verdict, Modality.VOICE, ended_s)
        self._speak((verdict.person_id,) if counts else (), at_s)

    def begin_speech(self, person_id: str, at_s: float) -> None:
        """The first words show who is speaking, but are too few to bring anyone in."""
        if person_id in self.stays:
            self._speak((person_id,), at_s)

    def awaits_speaker(self, at_s: float) -> bool:
        """Whether a member is here, and the room has been silent."""
        return at_s >= self._speaking_until_s and any(self.stays)

    def pass_time(self, still_speaking: bool, at_s: float) -> bool:
        """Return whether anything has run out."""
        changed, leave_after_s = False, self._parameters.leave_after_s
        if at_s >= self._speaking_until_s:
            changed, self.speaking = bool(self.speaking), ()
        elif still_speaking:
            self._speak(self.speaking, at_s)
        for person_id, stay in list(self.stays.items()):
            recent = {m: s for m, s in stay.sensed_s.items() if at_s - s < leave_after_s}
            changed |= recent != stay.sensed_s
            if recent:
                stay.sensed_s = recent
            else:
                self.drop(person_id)
        return changed

    def drop(self, person_id: str | None) -> None:
        self.stays.pop(person_id, None)
        if person_id is None:
            self._visitors.clear()

    def report(self, names: Mapping[str, str], reason: Departure | None = None) -> list[Event]:
        """Bring `present` up to date, and return the arrivals and departures since last time."""
        before = {entry.id: entry for entry in self.present}
        self.present = tuple(
            Presence(
                id=person_id,
                person=names[person_id] if person_id else None,
                room=self._room,
                confidence=round(stay.confidence, 4),
                modalities=tuple(sorted(stay.sensed_s)),
                speaking=person_id in self.speaking,
                nearest=person_id in self.nearest,
                last_seen=max(stay.sensed_s.values()),
                count=stay.count,
            )
            for person_id, stay in self.stays.items()
        )
        events, visitors = [], self._visitors.take_arrivals()
        for entry in self.present:
            is_new = before.pop(entry.id, None) is None
            events += [Event(Topic.ARRIVED, entry)] * (is_new if entry.id else visitors)
        for entry in before.values():
            watched = any(self.working[modality] for modality in entry.modalities)
            cause = reason or (Departure.GONE if watched else Departure.SENSOR_LOST)
            events.append(Event(Topic.LEFT, entry, cause))
        return events

    def _speak(self, speaking: Collection[str | None], at_s: float) -> None:
        self.speaking, self._speaking_until_s = speaking, at_s + self._parameters.speaking_for_s

    def _sensed(self, verdict: Verdict, modality: Modality, at_s: float) -> None:
        stay = self.stays.setdefault(verdict.person_id, Stay())
        stay.sensed_s[modality] = max(at_s, stay.sensed_s.get(modality, at_s))
        stay.confidence = verdict.confidence if verdict.person_id is not None else 0.0
