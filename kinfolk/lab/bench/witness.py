"""Checks that a daemon did its work while it was measured, since a blind one costs little."""

from collections.abc import Collection

from kinfolk.errors import UnavailableError
from kinfolk.lab.bench.builds import Install
from kinfolk.lab.bench.footage import CROWD, Footage, View
from kinfolk.sensing.events import SensorState

_AT_WORK = SensorState.WORKING, SensorState.BEHIND


def members_in(view: View, footage: Footage) -> list[str]:
    shown = {
        View.STUDIO: footage.members[:1],
        View.SITCOM: footage.members[-1:],
        View.CROWD: footage.members[1 : CROWD + 1],
    }
    return [member.name for member in shown.get(view, ())]


def require_work(install: Install, build: str, members: Collection[str]) -> None:
    """Every sensor must work, and each room must have named one of the members shown."""
    sensors = install.ask("presence.status")["sensors"]
    if not sensors:
        raise UnavailableError(f"{build} had no sensor, so its figures mean nothing.")
    named_in = {
        sighting["room"]
        for sighting in install.ask("presence.sightings")
        if sighting["person"] in members and sighting["modality"] == "face"
    }
    for sensor in sensors:
        if sensor["state"] not in _AT_WORK:
            fault = f"its {sensor['sensor']} was {sensor['state']}"
        elif members and sensor["room"] not in named_in:
            fault = f"it did not name the face of {' or '.join(members)}"
        else:
            continue
        raise UnavailableError(f"The figures of {build} mean nothing: {fault}.")
