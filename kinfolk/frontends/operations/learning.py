"""Replaying recordings, what was learned, and taking it back."""

from collections.abc import Iterable

from kinfolk.daemon.open_home import OpenHome
from kinfolk.files import MediaFile
from kinfolk.frontends.operation import Right, operation
from kinfolk.household import corrections
from kinfolk.household.history_text import tell, tell_undoing
from kinfolk.household.household import Household
from kinfolk.store.history import UNDO_DAYS, Change


@operation(Right.MANAGE)
def replay(
    household: Household,
    files: Iterable[MediaFile],
    room: str = "",
    learning: bool = True,
    events: bool = False,
    reasons: bool = False,
) -> object:
    from kinfolk.offline.replay import ReplayOptions, replay_files

    options = ReplayOptions(learning, events, reasons)
    return replay_files(household, household.settings.room(room), files, options)


@operation(Right.MANAGE, writes=False)
def history(
    home: OpenHome, name: str | None = None, limit: int = 50, ids: bool = True
) -> dict[str, object]:
    household = home.household
    if home.runner:
        home.runner.learning.store_tally()
    with household.lock:
        person_id = None if name is None else household.require(name)
        changes = household.store.history.changes(person_id, limit)
        told = [_told(household, change, ids) for change in changes]
        count = household.store.history.count(person_id)
    return {
        "changes": told,
        "older": count - len(told),
        "untaught": household.store.tallies.untaught(UNDO_DAYS),
        "untaught_days": UNDO_DAYS,
    }


@operation(Right.MANAGE)
def undo(
    household: Household, since: float | None = None, expected: int | None = None
) -> list[dict[str, object]]:
    with household.lock:
        return [_told(household, change) for change in corrections.undo(household, since, expected)]


def _told(household: Household, change: Change, ids: bool = True) -> dict[str, object]:
    names = household.names()
    return {
        "id": change.id,
        "at": change.at,
        "action": change.steps[0].action,
        "people": sorted({names[step.person_id] for step in change.steps}),
        "samples": [step.sample_id for step in change.steps if step.sample_id is not None],
        "text": tell(change, names, ids),
        "undo_text": tell_undoing(change, names),
        "undone": change.undone,
        "can_undo": change.can_undo,
    }
