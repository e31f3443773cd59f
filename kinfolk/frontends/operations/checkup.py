"""What `kinfolk doctor` needs to know from whoever holds the home."""

import os
import shutil

from kinfolk.daemon.swap import can_be_swapped
from kinfolk.frontends.examination import Examined, examine
from kinfolk.frontends.operation import Right, operation
from kinfolk.frontends.operations.presence import status
from kinfolk.household.household import Household


@operation(Right.ASK, writes=False)
def facts(household: Household) -> dict[str, object]:
    database, live = household.store.database, household.live
    rooms = []
    for room in household.settings.rooms:
        if room.wyoming_port and not room.microphone:
            offset = household.av_offset(room.through_satellite())
        else:
            offset = live.rooms[room.name].offset if live else household.av_offset(room)
        satellite = room.wyoming_port is not None
        rooms.append({"room": room.name, "satellite": satellite, "clock_offset_s": offset.offset_s})
    integrity = database.rows("PRAGMA quick_check(1)")[0]["quick_check"]
    return status(household) | {
        "rooms": rooms,
        "bus": household.settings.dbus.bus,
        "people": len(household.people),
        "store": database.path,
        "damaged": integrity != "ok",
        "read_only": not os.access(database.path.parent, os.W_OK),
        "can_be_swapped": can_be_swapped(),
        "free_bytes": shutil.disk_usage(database.path.parent).free,
    }


@operation(Right.ASK, writes=False)
def components(household: Household) -> list[Examined]:
    """How the broker, the recogniser and the rest are doing, by the settings that are in use."""
    return examine(household)
