"""The live state that all rooms share. Only the pipeline's thread touches it."""

from collections import deque
from dataclasses import dataclass, field

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.daemon.review.groups import Groups
from kinfolk.daemon.sightings import Sightings
from kinfolk.household.lessons import MAX_LESSONS
from kinfolk.store.tallies import Tally
from kinfolk.values import Lesson

_UNNOTICED_S = 30.0
"""How long a screen may have played before it was found."""


@dataclass
class LiveState:
    arbiter: Arbiter
    sightings: Sightings = field(default_factory=Sightings)
    groups: Groups = field(default_factory=Groups)
    lessons: deque[Lesson] = field(default_factory=lambda: deque(maxlen=MAX_LESSONS))
    """They wait here for the learning worker."""
    tally: Tally = field(default_factory=Tally)
    whereabouts: dict[str, tuple[str, float]] = field(default_factory=dict)
    """The room in which each member's face last came into view, and when."""
    in_view: dict[str, set[str | None]] = field(default_factory=dict)
    """Whom each room's camera follows."""

    def next_door(self, room: str) -> set[str | None]:
        return {id for other, ids in self.in_view.items() if other != room for id in ids}

    def seen_outside(self, room: str) -> dict[str, float]:
        return {id: at_s for id, (where, at_s) in self.whereabouts.items() if where != room}

    def take_lessons(self) -> list[Lesson]:
        lessons = list(self.lessons)
        self.lessons.clear()
        return lessons

    def take_tally(self) -> Tally:
        tally, self.tally = self.tally, Tally()
        return tally

    def take_back(self, room: str, at_s: float) -> None:
        """A screen has been found, and what the room has lately shown may have been on it."""
        self.lessons += [lesson for lesson in self.take_lessons() if lesson.room != room]
        self.groups.drop_newest(room, at_s - _UNNOTICED_S)

    def doubt(self, person_id: str) -> None:
        """A user said that a name was wrong, so what rested on it must be shown again."""
        self.lessons += [x for x in self.take_lessons() if x.person_id != person_id]
        self.arbiter.forget(person_id)
        self.whereabouts.pop(person_id, None)

    def forget(self, person_id: str) -> None:
        self.doubt(person_id)
        self.arbiter.own_again(person_id)
        self.sightings.discard(person_id)
        # One of the unknown people may be that person, on a bad day or before they enrolled.
        self.arbiter.forget_visitors()
        self.groups.clear()
