"""The audio/video offset of each pair of sensors, which outlasts a restart."""

import hashlib
import json

from kinfolk.household.household import Household
from kinfolk.household.screens import dismissed, stored_memory
from kinfolk.household.zones import ignored
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.screens.finder import ScreenFinder
from kinfolk.settings import Room
from kinfolk.sources.live.addresses import without_login


def stored_offset(household: Household, room: Room) -> AvOffset:
    return AvOffset(household.store.recall(_key(room)) or ())


def store_offset(household: Household, room: Room, offset: AvOffset) -> None:
    household.store.remember(_key(room), offset.saved() or None)


def perception_of(household: Household, room: Room, offset: AvOffset | None = None) -> Perception:
    """Return a fresh perception with all that is stored about a room's sensors."""
    return Perception(
        household.networks,
        room.name,
        offset or stored_offset(household, room),
        ignored(household, room),
        room.rotate,
        stored_offset(household, room.through_satellite()),
        ScreenFinder(stored_memory(household, room), dismissed(household, room)),
    )


def _key(room: Room) -> str:
    """A digest, because a source can hold a password, or a path with somebody's name."""
    pair = [without_login(source or "") for source in (room.camera, room.microphone)]
    return f"clock offset {hashlib.sha256(json.dumps(pair).encode()).hexdigest()[:16]}"
