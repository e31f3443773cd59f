"""Who is in one room: verdicts smoothed into presence that does not flicker. Time is passed in."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from kinfolk.pipeline.pipeline import Face
from kinfolk.pipeline.visitors import Visitors
from kinfolk.values import Track, Verdict
from kinfolk.words import Flaw, Modality

# A track is one face, so once named it stays so while that is more likely than not.
KEEPS_NAME_CONFIDENCE = 0.5
# A member who walks in is often unknown for their first few looks.
UNKNOWN_AFTER_S = 2.0
# Bridges the pause between two sentences.
SPEAKING_FOR_S = 2.0


@dataclass
class Stay:
    """The evidence that one person, or someone unknown, is in the room."""

    confidence: float = 0.0
    sensed_s: dict[Modality, float] = field(default_factory=dict)
    sighting: str | None = None
    count: int = 1

    @property
    def last_s(self) -> float:
        return max(self.sensed_s.values())


class RoomPresence:
    """People are keyed by id, and everyone unknown by None."""

    def __init__(
        self,
        leave_after_s: float,
        same_face: Callable[[Track, Track], bool] = lambda one, other: False,
    ) -> None:
        self.visitors = Visitors(leave_after_s, same_face)
        self.stays: dict[str | None, Stay] = {}
        self.nearest: Collection[str | None] = ()
        self.speaking: Collection[str | None] = ()
        self._leave_after_s = leave_after_s
        self._speaking_until_s = 0.0
        self._held: dict[int, str] = {}
        self._unknown_since_s: dict[int, float] = {}

    def see(self, faces: Sequence[Face], now_s: float) -> list[Face]:
        """Take in all the faces in view, and return those that count, under their steady names."""
        alive = [face for face in faces if face.track.alive]
        named_now = {face.verdict.person_id for face in alive}
        held, self._held = self._held, {}
        since_s, self._unknown_since_s = self._unknown_since_s, {}
        counted = []
        for face in alive:
            track, verdict = face.track, face.verdict
            earlier = held.get(track.id)
            in_doubt = (
                verdict.person_id is None
                and earlier in self.stays.keys() - named_now
                and earlier == verdict.nearest_id
            )
            if person_id := earlier if in_doubt else verdict.person_id:
                self._held[track.id] = person_id
                # A face in more doubt than that is no visitor yet, but it lets the stay run out.
                if not in_doubt or verdict.confidence >= KEEPS_NAME_CONFIDENCE:
                    counted.append(Face(track, replace(verdict, person_id=person_id)))
            elif verdict.repeats_id is None and any(
                Flaw.DOUBTFUL not in look.flaws for look in track.looks
            ):
                first_s = self._unknown_since_s[track.id] = since_s.get(track.id, now_s)
                if now_s - first_s >= UNKNOWN_AFTER_S:
                    counted.append(face)
        for face in counted:
            self._sensed(face.verdict, Modality.FACE, now_s)
        unknown = [face.track for face in counted if face.verdict.person_id is None]
        self.visitors.see(unknown, now_s)
        if unknown:
            self.stays[None].count = len(unknown)
        elif self.visitors.were_members(self._held):
            self.drop(None)
        largest = max(counted, key=lambda face: face.track.box.area, default=None)
        self.nearest = () if largest is None else (largest.verdict.person_id,)
        return counted

    def hear(self, verdict: Verdict, seen: bool, now_s: float) -> None:
        """Take in an utterance. `seen` says that a face in the room spoke it.

        An unknown voice is most often a television, so it never begins a stay. It is a visitor's
        only while one is in view, and was seen to talk or has no member for company.
        """
        visitors = self.visitors.in_view and (seen or self.stays.keys() == {None})
        counts = verdict.person_id is not None or visitors
        if counts:
            self._sensed(verdict, Modality.VOICE, now_s)
        self.speaking = (verdict.person_id,) if counts else ()
        self._speaking_until_s = now_s + SPEAKING_FOR_S

    def begin_speech(self, person_id: str, now_s: float) -> None:
        """The first words show who is speaking, but are too few to bring anyone in."""
        if person_id in self.stays:
            self.speaking, self._speaking_until_s = (person_id,), now_s + SPEAKING_FOR_S

    def awaits_speaker(self, now_s: float) -> bool:
        """Whether a member is here, and the room has been silent."""
        return now_s >= self._speaking_until_s and any(self.stays)

    def pass_time(self, still_speaking: bool, now_s: float) -> bool:
        """Return whether anything has run out."""
        changed = False
        if now_s >= self._speaking_until_s:
            changed = bool(self.speaking)
            self.speaking = ()
        elif still_speaking:
            self._speaking_until_s = now_s + SPEAKING_FOR_S
        for person_id, stay in list(self.stays.items()):
            recent = {m: s for m, s in stay.sensed_s.items() if now_s - s < self._leave_after_s}
            changed |= recent != stay.sensed_s
            if recent:
                stay.sensed_s = recent
            else:
                self.drop(person_id)
        return changed

    def drop(self, person_id: str | None) -> None:
        """End a stay at once, and let no track keep that name without fresh evidence."""
        self.stays.pop(person_id, None)
        if person_id is None:
            self.visitors.clear()
        self._held = {id: held for id, held in self._held.items() if held != person_id}

    def _sensed(self, verdict: Verdict, modality: Modality, now_s: float) -> None:
        stay = self.stays.setdefault(verdict.person_id, Stay())
        stay.sensed_s[modality] = now_s
        stay.confidence = verdict.confidence if verdict.person_id is not None else 0.0
