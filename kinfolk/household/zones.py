"""The parts of a camera's picture to ignore: those of `config.toml`, and those a user drew."""

import hashlib
from collections.abc import Sequence

from kinfolk.errors import BadInputError, NotFoundError
from kinfolk.household.household import Household, HouseholdChange
from kinfolk.names import name_key
from kinfolk.settings import Region, Room

MAX_DRAWN = 32


def drawn(household: Household, room: Room) -> list[Region]:
    return [_on_picture(*region) for region in household.store.recall(_key(room)) or ()]


def id_of(region: Region) -> str:
    """Unlike its number in the list, this stays the same when other regions come and go."""
    return hashlib.sha256(repr(region).encode()).hexdigest()[:8]


def ignored(household: Household, room: Room) -> list[Region]:
    return [*room.ignore, *drawn(household, room)]


def add(household: Household, room: Room, region: Region) -> None:
    with household.lock:
        if len(regions := drawn(household, room)) >= MAX_DRAWN:
            raise BadInputError(
                f"A room can have at most {MAX_DRAWN} drawn regions. Remove one first."
            )
        _store(household, room, [*regions, region])


def remove(household: Household, room: Room, number: int | None, id: str | None) -> Region:
    """Remove the drawn region that has this number or this id, and return it."""
    with household.lock:
        regions = drawn(household, room)
        for place, region in enumerate(regions, 1):
            if place == number or id_of(region) == id:
                _store(household, room, [other for other in regions if other != region])
                return region
    if number is None:
        raise NotFoundError("That region has been removed already.")
    raise NotFoundError(
        f"{room.name} has no drawn region {number}.", "`kinfolk ignore` lists them."
    )


def copy(household: Household, old: Room, new: Room) -> None:
    """For a room that is about to be renamed."""
    household.store.remember(_key(new), household.store.recall(_key(old)))


def _store(household: Household, room: Room, regions: Sequence[Region]) -> None:
    household.store.remember(_key(room), [list(region) for region in dict.fromkeys(regions)])
    household.announce(HouseholdChange(), refit=False)


def _on_picture(x: float, y: float, width: float, height: float) -> Region:
    """A store may hold a region that runs off the picture, which could not be added again."""
    return (
        x,
        y,
        width if x + width <= 1 else round(1 - x, 9),
        height if y + height <= 1 else round(1 - y, 9),
    )


def _key(room: Room) -> str:
    return f"regions {name_key(room.name)}"
