"""What the review page shows, gathered so that it needs few requests."""

import math
from collections.abc import Sequence

from kinfolk.daemon.review import questions
from kinfolk.frontends.operation import Right, operation
from kinfolk.frontends.operations import cameras, presence, review
from kinfolk.household.household import Household
from kinfolk.store.tallies import Day
from kinfolk.words import Modality


@operation(Right.MANAGE, writes=False)
def now(household: Household, answering: Sequence[str] = ()) -> dict[str, object]:
    """Return all that changes by itself. `revision` changes whenever the store does.

    `answering` has the ids of the questions that the user has begun to answer.
    """
    questions.hold(household, answering)
    live, store_file = household.live, household.store.database.path
    rooms = live.rooms if live else {}
    spoken = (live.last_speech(room, math.inf) for room in rooms) if live else ()
    return presence.status(household) | {
        "revision": str(store_file.stat().st_mtime_ns) if store_file.exists() else "",
        "present": live.present() if live else [],
        "spoken": [speech for speech in spoken if speech],
        "hears_speech": [name for name, room in rooms.items() if room.hears_speech],
        "regions": cameras.ignored(household),
        "questions": review.waiting(household),
    }


@operation(Right.MANAGE, writes=False)
def portraits(household: Household) -> dict[str, int]:
    """Return the id of each person's first face, by their own id."""
    faces = (s for s in reversed(household.store.samples.all()) if s.modality is Modality.FACE)
    return {sample.person_id: sample.id for sample in faces}


@operation(Right.MANAGE, writes=False)
def confusions(household: Household) -> object:
    return household.galleries.confusions() if len(household.people) > 1 else []


@operation(Right.MANAGE, writes=False)
def recognition(household: Household, name: str) -> list[Day]:
    """Return how confidently a person was recognised, day by day."""
    if household.live:
        household.live.learner.store_tally()
    return household.store.tallies.days(household.require(name))
