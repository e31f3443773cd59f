"""The screens that were found in each room, and the places that a user says are none."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from kinfolk.errors import BadInputError, NotFoundError
from kinfolk.household.household import Household, HouseholdChange
from kinfolk.names import name_key
from kinfolk.sensing.screens.memory import Screen, ScreenMemory
from kinfolk.settings import Room

MAX_DISMISSED = 32


def stored_memory(household: Household, room: Room) -> ScreenMemory:
    stored = household.store.recall(_key("screens", room))
    if not stored or stored["rotate"] != room.rotate:
        return ScreenMemory()
    landmarks = tuple((x, y, degrees) for x, y, degrees in stored["landmarks"])
    return ScreenMemory(tuple(map(_screen, stored["screens"])), landmarks, stored["idle_h"])


def store_memory(household: Household, room: Room, memory: ScreenMemory) -> None:
    if memory != stored_memory(household, room):
        household.store.remember(_key("screens", room), asdict(memory) | {"rotate": room.rotate})


def found(household: Household, room: Room) -> list[Screen]:
    """Return those that no user has dismissed."""
    places = dismissed(household, room)
    return [s for s in stored_memory(household, room).screens if not s.lies_on(places)]


def dismissed(household: Household, room: Room) -> list[Screen]:
    return [_screen(stored) for stored in household.store.recall(_key("not screens", room)) or ()]


def dismiss(household: Household, rooms: Sequence[Room], id: str) -> None:
    """Say that a found screen is none, so that none is found at its place again."""
    with household.lock:
        room, screen = _find(household, rooms, id)
        if screen in (places := dismissed(household, room)):
            return
        if len(places) >= MAX_DISMISSED:
            raise BadInputError(
                f"At most {MAX_DISMISSED} places in a room can be marked as no screen. "
                "Take one back first."
            )
        _store_dismissed(household, room, [*places, screen])


def take_back(household: Household, rooms: Sequence[Room], id: str) -> None:
    """Undo a dismissal. The screen counts again, unless the camera has moved since."""
    with household.lock:
        room, screen = _find(household, rooms, id)
        _store_dismissed(household, room, [s for s in dismissed(household, room) if s != screen])


def copy(household: Household, old: Room, new: Room) -> None:
    """For a room that is about to be renamed."""
    for what in ("screens", "not screens"):
        household.store.remember(_key(what, new), household.store.recall(_key(what, old)))


def _find(household: Household, rooms: Sequence[Room], id: str) -> tuple[Room, Screen]:
    matches = [
        (room, screen)
        for room in rooms
        for screen in (*dismissed(household, room), *found(household, room))
        if screen.id == id
    ]
    if not matches:
        raise NotFoundError(
            f"There is no screen {id}. It may have been forgotten.",
            "`kinfolk ignore --screens` lists them.",
        )
    if len({room.name for room, _ in matches}) > 1:
        raise BadInputError(f"Several rooms have a screen {id}.", "Choose one with --room.")
    return matches[0]


def _store_dismissed(household: Household, room: Room, places: Sequence[Screen]) -> None:
    household.store.remember(_key("not screens", room), [asdict(place) for place in places])
    household.announce(HouseholdChange(), refit=False)


def _screen(stored: dict[str, Any]) -> Screen:
    return Screen(stored["id"], tuple((x, y) for x, y in stored["corners"]))


def _key(what: str, room: Room) -> str:
    return f"{what} {name_key(room.name)}"
