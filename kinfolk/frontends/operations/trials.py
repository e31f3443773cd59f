"""Finding and trying sensors, before a room is given them."""

import re
from collections import Counter
from contextlib import suppress

from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.sensor_trial import Tried, try_room
from kinfolk.errors import KinfolkError
from kinfolk.frontends.operation import Right, operation
from kinfolk.settings import Room, with_sensors
from kinfolk.sources.live import v4l2
from kinfolk.sources.live.addresses import require_sensor
from kinfolk.sources.live.child import list_microphones

_CARD_NUMBER = re.compile(r" \(hw:[0-9]+,[0-9]+\)$")
"""ALSA numbers its cards afresh at each boot."""


@operation(Right.MANAGE, writes=False)
def devices() -> dict[str, dict[str, str]]:
    """Return this machine's usable cameras and microphones: each one's name, by its source."""
    cameras, names = {}, []
    with suppress(KinfolkError):
        cameras = {str(v4l2.lasting_path(c)): c.name for c in v4l2.list_cameras() if not c.infrared}
    with suppress(KinfolkError):
        names = [name for _, name in list_microphones()]
    lasting = {name: _CARD_NUMBER.sub("", name) for name in names}
    uses = Counter(lasting.values())
    sources = (short if uses[short] == 1 else name for name, short in lasting.items())
    return {"camera": cameras, "microphone": {source: source for source in sources}}


@operation(Right.MANAGE)
def sensors(
    home: OpenHome,
    room: str | None = None,
    camera: str | None = None,
    microphone: str | None = None,
    camera_sound: bool = False,
) -> dict[str, Tried]:
    """Try the sensors that are named, and for the others those of `room`."""
    named = with_sensors(Room(name="a trial"), camera, microphone)
    for modality, source in named.sources.items():
        require_sensor(source, modality)
    chosen = with_sensors(home.household.settings.room(room), camera, microphone) if room else named
    if camera_sound:
        chosen = chosen.model_copy(update={"microphone": chosen.camera})
    return {modality.sensor: tried for modality, tried in try_room(home, chosen).items()}
