"""What `kinfolk doctor` needs to know from whoever holds the home."""

import os
import shutil

from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.swap import can_be_swapped
from kinfolk.frontends.examination import Examined, examine
from kinfolk.frontends.operation import Right, operation
from kinfolk.frontends.operations.presence import status
from kinfolk.household.offsets import stored_offset


@operation(Right.ASK, writes=False)
def facts(home: OpenHome) -> dict[str, object]:
    household, runner, database = home.household, home.runner, home.household.store.database
    rooms = []
    for room in household.settings.rooms:
        if room.wyoming_port and not room.microphone:
            offset = stored_offset(household, room.through_satellite())
        elif runner:
            offset = runner.rooms[room.name].pipeline.perception.offset
        else:
            offset = stored_offset(household, room)
        satellite = room.wyoming_port is not None
        rooms.append({"room": room.name, "satellite": satellite, "clock_offset_s": offset.offset_s})
    integrity = database.rows("PRAGMA quick_check(1)")[0]["quick_check"]
    optional = household.networks.optional if runner else ()
    return status(home) | {
        "rooms": rooms,
        "bus": household.settings.dbus.bus,
        "people": len(household.people),
        "lacking": [lack for network in optional if (lack := network.lack())],
        "store": database.path,
        "damaged": integrity != "ok",
        "read_only": not os.access(database.path.parent, os.W_OK),
        "can_be_swapped": can_be_swapped(),
        "free_bytes": shutil.disk_usage(database.path.parent).free,
    }


@operation(Right.ASK, writes=False)
def components(home: OpenHome) -> list[Examined]:
    """How the broker, the recogniser and the rest are doing, by the settings that are in use."""
    return examine(home)
