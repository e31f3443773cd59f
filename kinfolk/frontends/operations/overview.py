"""What the review page shows, gathered so that it needs few requests."""

import math
from collections.abc import Sequence

from kinfolk.daemon import questions
from kinfolk.daemon.open_home import OpenHome
from kinfolk.frontends.operation import Right, operation
from kinfolk.frontends.operations import cameras, presence, settings
from kinfolk.household.household import Household
from kinfolk.store.tallies import Day
from kinfolk.words import Modality


@operation(Right.MANAGE, writes=False)
def now(home: OpenHome, answering: Sequence[str] = ()) -> dict[str, object]:
    """Return all that changes by itself. `revision` changes whenever the store does.

    `answering` has the ids of the questions that the user has begun to answer.
    """
    runner, store_file = home.runner, home.household.store.database.path
    rooms = runner.rooms if runner else {}
    spoken = (runner.last_speech(room, math.inf) for room in rooms) if runner else ()
    return presence.status(home) | {
        "revision": str(store_file.stat().st_mtime_ns) if store_file.exists() else "",
        "present": runner.present() if runner else [],
        "spoken": [speech for speech in spoken if speech],
        "hears_speech": [name for name, room in rooms.items() if room.hears_speech],
        "settings": settings.show(home),
        "regions": cameras.ignored(home.household),
        "screens": cameras.screens(home.household),
        "questions": questions.questions(home, answering),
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
def recognition(home: OpenHome, name: str) -> list[Day]:
    """Return how confidently a person was recognised, day by day."""
    if home.runner:
        home.runner.learning.store_tally()
    return home.household.store.tallies.days(home.household.require(name))
