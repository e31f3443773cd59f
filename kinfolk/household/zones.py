"""The parts of a camera's picture to ignore: those of `config.toml`, and those a user drew."""

import hashlib
from collections.abc import Sequence

from kinfolk.errors import BadInputError
from kinfolk.household.household import Household
from kinfolk.names import name_key
from kinfolk.settings import Region, Room
from kinfolk.store.store import Store

MAX_DRAWN = 32


def drawn(store: Store, room: Room) -> list[Region]:
    return [_on_picture(*region) for region in store.recall(_key(room)) or ()]


def id_of(region: Region) -> str:
    """Unlike its number in the list, this stays the same when other regions come and go."""
    return hashlib.sha256(repr(region).encode()).hexdigest()[:8]


def ignored(store: Store, room: Room) -> list[Region]:
    return [*room.ignore, *drawn(store, room)]


def draw(household: Household, room: Room, regions: Sequence[Region]) -> None:
    """Replace a room's drawn regions."""
    if len(regions) > MAX_DRAWN:
        raise BadInputError(f"A room can have at most {MAX_DRAWN} drawn regions. Remove one first.")
    household.store.remember(_key(room), [list(region) for region in dict.fromkeys(regions)])
    follow_store(household)


def follow_store(household: Household) -> None:
    """Give a running daemon the regions that are stored now."""
    if live := household.live:
        for watched in live.rooms.values():
            regions = ignored(household.store, watched.room)
            with live.stepping():
                watched.pipeline.perception.ignore = regions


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
