"""Who is in one room, whether anybody is, and who has arrived or left."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from kinfolk.calibration import Calibration
from kinfolk.pipeline.events import Departure, Event, Hold, Occupancy, Presence, Topic
from kinfolk.pipeline.person_tracks import PersonTrack
from kinfolk.pipeline.visitors import Visitors
from kinfolk.values import Verdict
from kinfolk.words import Modality

_HEAD_START_S = {Hold.FACE: 1.0, Hold.BODY: 0.5, Hold.VOICE: 0.0, Hold.SENSOR: -2.0}
"""Among signs that are about as recent, the stronger is the one that holds."""
_SENSES = {Hold.FACE: Modality.FACE, Hold.BODY: Modality.FACE, Hold.VOICE: Modality.VOICE}
_JUST_NOW_S = 1.0


@dataclass(frozen=True)
class PresenceParameters:
    leave_after_s: float = 30.0
    """How long a stay outlasts its evidence. Raising it delays each departure."""
    speaking_for_s: float = 2.0
    """Bridges the pause between two sentences. Raising it shows a silent person as speaking."""
    sensor_off_s: float = 5.0
    """How long a stay outlasts the occupancy sensor. Lowering it lets a flicker end a stay."""


@dataclass
class Stay:
    """The evidence that one person, someone unknown, or anybody at all is in the room."""

    confidence: float = 0.0
    signs_s: dict[Hold, float] = field(default_factory=dict)
    """When each kind of sign was last given, if it has not run out."""
    modalities: tuple[Modality, ...] = ()
    """Those that have named them lately, or else the last that did."""
    named_s: float = -math.inf
    """When their face or their voice last showed them."""
    count: int = 1
    left_company: bool = False
    """They went out of view while others stayed, so the occupancy sensor may mean the others."""

    @property
    def held_by(self) -> Hold:
        return max(self.signs_s, key=lambda hold: self.signs_s[hold] + _HEAD_START_S[hold])

    def note(self, hold: Hold, at_s: float) -> None:
        is_new = hold not in self.signs_s
        self.signs_s[hold] = max(at_s, self.signs_s.get(hold, at_s))
        if is_new:
            self._list_modalities()

    def expire(self, until_s: float) -> bool:
        """Forget the signs up to that time, and return whether there were any."""
        if not self.signs_s or min(self.signs_s.values()) > until_s:
            return False
        self.signs_s = {hold: at_s for hold, at_s in self.signs_s.items() if at_s > until_s}
        self._list_modalities()
        return True

    def _list_modalities(self) -> None:
        lately = tuple(modality for modality in Modality if Hold(modality) in self.signs_s)
        self.modalities = lately or self.modalities


class RoomPresence:
    """People are keyed by id, and all strangers by None."""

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
        self._anybody = Stay()
        """The signs that belong to no stay."""
        self._in_view: set[str | None] = set()
        self._speaking_until_s = 0.0
        self._sensor: bool | None = None
        self._sensor_off_s = math.inf
        self._sensor_told_s = -math.inf

    def tune(self, parameters: PresenceParameters) -> None:
        self._parameters, self._visitors.leave_after_s = parameters, parameters.leave_after_s

    def see(self, people: Sequence[PersonTrack], at_s: float) -> None:
        """Take in everyone in view."""
        listed = [p for p in people if p.is_listed]
        for person in people:
            hold = Hold.FACE if person.face else Hold.BODY
            if person.is_listed:
                self._sensed(person.verdict, hold, at_s)
            else:
                self._anybody.note(hold, at_s)
        before, self._in_view = self._in_view, {person.verdict.person_id for person in listed}
        for person_id in (before - self._in_view) & self.stays.keys():
            self.stays[person_id].left_company = bool(people)
        strangers = [person for person in listed if person.is_stranger]
        self._visitors.see(strangers, at_s)
        if self._visitors.are_among(people, at_s) and None in self.stays:
            self.stays[None].note(Hold.BODY, at_s)
        were_members = self._visitors.were_members([p for p in listed if not p.is_stranger])
        if strangers:
            self.stays[None].count = len(strangers)
        elif were_members:
            self.drop(None)
        areas = {person: person.face.box.area for person in listed if person.face}
        largest = max(areas, key=areas.__getitem__, default=None)
        self.nearest = () if largest is None else (largest.verdict.person_id,)

    def hear(self, verdict: Verdict, seen: bool, ended_s: float, at_s: float) -> None:
        """Take in an utterance. `seen` says that a face in the room spoke it.

        An unknown voice is most often a television, so it never begins a stay. It is a visitor's
        only while one is in view, and was seen to talk or has no member for company.
        """
        in_view = None in self._in_view and None in self.stays
        counts = verdict.person_id or (in_view and (seen or self.stays.keys() == {None}))
        if counts:
            self._sensed(verdict, Hold.VOICE, ended_s)
        self._speak((verdict.person_id,) if counts else (), at_s)

    def read(self, occupied: bool | None, at_s: float) -> None:
        """Take in the occupancy sensor. None says that it cannot be heard."""
        if self._sensor:
            self._hold_by_sensor(at_s)
        if occupied is not False or self._sensor:
            self._sensor_off_s = at_s if occupied is False else math.inf
        self._sensor = occupied
        if occupied:
            self._hold_by_sensor(at_s)

    def begin_speech(self, person_id: str, at_s: float) -> None:
        """Show who is speaking, on evidence that is too slight to bring or keep anyone in."""
        if person_id in self.stays:
            self._speak((person_id,), at_s)

    def awaits_speaker(self, at_s: float) -> bool:
        """Whether a member is here, and the room has been silent."""
        return at_s >= self._speaking_until_s and any(self.stays)

    def pass_time(self, still_speaking: bool, at_s: float) -> bool:
        """Return whether anything has changed."""
        changed, until_s = False, at_s - self._parameters.leave_after_s
        if at_s >= self._speaking_until_s:
            changed, self.speaking = bool(self.speaking), ()
        elif still_speaking:
            self._speak(self.speaking, at_s)
        if self._sensor and at_s - self._sensor_told_s >= _JUST_NOW_S / 2:
            self._hold_by_sensor(at_s)
            changed = True
        if at_s - self._sensor_off_s >= self._parameters.sensor_off_s:
            until_s, self._sensor_off_s = max(until_s, self._sensor_off_s + _JUST_NOW_S), math.inf
        return self.expire(until_s) or changed

    def expire(self, until_s: float) -> bool:
        """End the stays with no later sign. Return whether any sign has run out."""
        changed = self._anybody.expire(until_s)
        for person_id, stay in list(self.stays.items()):
            changed |= stay.expire(until_s)
            if not stay.signs_s:
                self.drop(person_id)
        return changed

    def keep_only_seen(self, at_s: float) -> None:
        """End the stays of all who are not in view at this very time."""
        for person_id in self.stays.keys() - self._in_view:
            self.drop(person_id)
        self._anybody.signs_s = {
            h: s for h, s in self._anybody.signs_s.items() if s >= at_s or h is Hold.SENSOR
        }

    def is_vouched_for(self, person_id: str | None) -> bool:
        """Whether more than their voice keeps somebody present."""
        return bool(person_id in self.stays and self.stays[person_id].signs_s.keys() - {Hold.VOICE})

    def out_of_view(self) -> list[str | None]:
        """Return those who were seen here, and have not left."""
        unseen = (id for id in self.stays if id not in self._in_view)
        return [id for id in unseen if self.is_vouched_for(id)]

    def has_moved_on(self, person_id: str, since_s: float, at_s: float) -> bool:
        """Whether somebody whose face another room has seen since that time has left this one."""
        return self.stays[person_id].named_s < min(since_s + _JUST_NOW_S, at_s - _JUST_NOW_S)

    def drop(self, person_id: str | None) -> None:
        stay = self.stays.pop(person_id, None)
        if stay and stay.signs_s and person_id in self._in_view:  # Somebody is still there.
            self._anybody.note(Hold.BODY, max(stay.signs_s.values()))
        if person_id is None:
            self._visitors.clear()

    def forget_nameless(self, at_s: float) -> None:
        """The earlier signs that belong to no stay were those of somebody who has gone."""
        self._anybody.expire(at_s - _JUST_NOW_S)

    def report(self, names: Mapping[str, str], reason: Departure | None = None) -> list[Event]:
        """Bring `present` and `occupancy` up to date, and return what has changed."""
        before, was_held_by = {entry.id: entry for entry in self.present}, self.occupancy.held_by
        self.present = tuple(self._entry(id, stay, names) for id, stay in self.stays.items())
        everyone = Stay()
        for stay in (self._anybody, *self.stays.values()):
            for hold, at_s in stay.signs_s.items():
                everyone.note(hold, at_s)
        self.occupancy = Occupancy(self._room, everyone.held_by if everyone.signs_s else None)
        events, visitors = [], self._visitors.take_arrivals()
        if everyone.signs_s and not was_held_by:
            events.append(Event(Topic.OCCUPIED, self.occupancy))
        for entry in self.present:
            is_new = before.pop(entry.id, None) is None
            faces: Sequence[int | None] = [None] * is_new if entry.id else visitors
            events += [Event(Topic.ARRIVED, entry, face_id=face_id) for face_id in faces]
        for entry in before.values():
            events.append(Event(Topic.LEFT, entry, reason or self._departure(entry)))
        if was_held_by and not everyone.signs_s:
            sense = _SENSES.get(was_held_by)
            cause = Departure.SENSOR_LOST if sense and not self.working[sense] else Departure.GONE
            events.append(Event(Topic.VACATED, self.occupancy, reason or cause))
        return events

    def _entry(self, person_id: str | None, stay: Stay, names: Mapping[str, str]) -> Presence:
        return Presence(
            id=person_id,
            person=names[person_id] if person_id else None,
            room=self._room,
            confidence=round(stay.confidence, 4),
            modalities=stay.modalities,
            speaking=person_id in self.speaking,
            nearest=person_id in self.nearest,
            last_seen=max(stay.signs_s.values()),
            count=stay.count,
            held_by=stay.held_by,
        )

    def _departure(self, entry: Presence) -> Departure:
        senses = [Modality.FACE] if entry.held_by is Hold.BODY else entry.modalities
        watched = any(self.working[modality] for modality in senses)
        by_sensor = entry.held_by is Hold.SENSOR and self._sensor is not None
        return Departure.GONE if watched or by_sensor else Departure.SENSOR_LOST

    def _hold_by_sensor(self, at_s: float) -> None:
        self._sensor_told_s = at_s
        for stay in (self._anybody, *self.stays.values()):
            if not stay.left_company:
                stay.note(Hold.SENSOR, at_s)

    def _speak(self, speaking: Collection[str | None], at_s: float) -> None:
        self.speaking, self._speaking_until_s = speaking, at_s + self._parameters.speaking_for_s

    def _sensed(self, verdict: Verdict, hold: Hold, at_s: float) -> None:
        stay = self.stays.setdefault(verdict.person_id, Stay(modalities=(_SENSES[hold],)))
        stay.note(hold, at_s)
        stay.left_company = False
        if hold is not Hold.BODY:
            stay.named_s = max(stay.named_s, at_s)
        if hold is not Hold.BODY or not stay.confidence:
            stay.confidence = verdict.confidence if verdict.person_id is not None else 0.0
