"""The settings that the page shows and changes. No password is ever given back."""

import socket
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

from kinfolk.daemon.open_home import OpenHome
from kinfolk.errors import BadInputError, RefusedError
from kinfolk.frontends.operation import Right, operation
from kinfolk.household import screens, zones
from kinfolk.household.household import Household
from kinfolk.installation import in_app
from kinfolk.names import clean_name, name_key
from kinfolk.settings import Mqtt, Room, Settings
from kinfolk.sources.live.addresses import describe, require_sensor
from kinfolk.words import NO_CERTIFICATE, Modality

if TYPE_CHECKING:
    from kinfolk.settings_edit import Draft


class _Offered(BaseModel):
    """A key that is left out is kept, and None takes it out. No path can be named."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=2000)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class RoomChange(_Offered):
    was: str | None = None
    """Its present name, unless it is new."""
    name: str | None = None
    camera: str | None = None
    microphone: str | None = None
    camera_sound: bool | None = None
    """Whether the microphone is the camera's own."""
    rotate: int | None = None
    wyoming_port: int | None = None
    occupancy_topic: str | None = None
    leave_after_s: int | float | None = None


class MqttChange(_Offered):
    host: str | None = None
    port: int | None = None
    username: str | None = None
    password: str | None = None
    tls: bool | None = None
    stranger_picture: bool | None = None


class WyomingChange(_Offered):
    recogniser: str | None = None
    host: str | None = None
    prefix: bool | None = None


class LearningChange(_Offered):
    enabled: bool | None = None


class PresenceChange(_Offered):
    leave_after_s: int | float | None = None


class PageChange(_Offered):
    network: bool | None = None


@operation(Right.MANAGE, writes=False)
def show(home: OpenHome) -> dict[str, object]:
    now = home.household.settings
    return {
        "rooms": [_shown(room) for room in now.rooms],
        "default_room": not now.names_rooms,
        "mqtt": _part(now.mqtt, MqttChange) | {"has_password": bool(now.mqtt.password)},
        "wyoming": _part(now.wyoming, WyomingChange),
        "learning": _part(now.learning, LearningChange),
        "presence": _part(now.presence, PresenceChange),
        "page": _part(now.page, PageChange)
        | {"warning": not now.page.cert_file and NO_CERTIFICATE},
        "in_app": in_app(),
        "hostname": socket.gethostname(),
    }


@operation(Right.MANAGE)
def change(
    home: OpenHome,
    room: RoomChange | None = None,
    remove_room: str | None = None,
    mqtt: MqttChange | None = None,
    wyoming: WyomingChange | None = None,
    learning: LearningChange | None = None,
    presence: PresenceChange | None = None,
    page: PageChange | None = None,
) -> dict[str, object]:
    household = home.household
    before = household.settings
    with home.require_keeper().editing() as (draft, filed):
        if not filed.names_rooms and (remove_room or (room and room.was)):
            draft.add_room(filed.room().model_dump(exclude_defaults=True))
        if room:
            _change_room(draft, filed, before, room)
        if remove_room:
            draft.remove_room(filed.rooms.index(filed.room(remove_room)))
        if mqtt:
            draft.set("mqtt", _broker_keys(filed.mqtt, mqtt))
        if wyoming and "recogniser" in wyoming.given():
            draft.set("wyoming", {"recognizer": None})  # Its other spelling.
        sections = {"wyoming": wyoming, "learning": learning, "presence": presence, "page": page}
        for section, keys in sections.items():
            draft.set(section, keys.given() if keys else {})
        if room and room.was and room.name:
            _carry_over(household, filed, filed.room(room.was), clean_name(room.name))
    return show(home)


def _part(section: BaseModel, offered: type[_Offered]) -> dict[str, Any]:
    return section.model_dump(include=offered.model_fields.keys() - {"password"})


def _shown(room: Room) -> dict[str, object]:
    sources = {modality.sensor: describe(source) for modality, source in room.sources.items()}
    return _part(room, RoomChange) | sources | {"camera_sound": _hears_by_camera(room)}


def _hears_by_camera(room: Room) -> bool:
    return room.microphone == room.camera and "://" in (room.camera or "")


def _change_room(draft: "Draft", filed: Settings, running: Settings, asked: RoomChange) -> None:
    keys = asked.given()
    was, by_camera = keys.pop("was", None), keys.pop("camera_sound", None)
    for modality in Modality:
        if typed := keys.get(modality.sensor):
            keys[modality.sensor] = typed.strip()
            require_sensor(typed.strip(), modality)
    if not was:
        draft.add_room(keys | ({"microphone": keys.get("camera")} if by_camera else {}))
        return
    place = filed.rooms.index(room := filed.room(was))
    # A sensor that the daemon's command line named is the one that the user was shown.
    shown = next((other for other in running.rooms if other.name == room.name), room)
    had_sound = _hears_by_camera(shown)
    if by_camera is False and had_sound:
        keys.setdefault("microphone", None)
    elif "camera" in keys and (by_camera or (had_sound and "microphone" not in keys)):
        keys["microphone"] = keys["camera"]
    elif by_camera and not had_sound:
        is_filed = shown.camera == room.camera
        keys["microphone"] = draft.written(place, "camera") if is_filed else shown.camera
    for sensor in keys.keys() & {"camera", "microphone"}:
        if keys[sensor] == getattr(room, sensor) != getattr(shown, sensor):
            raise RefusedError(f"Kinfolk was started with --{sensor}. Start it without that.")
    draft.set_room(place, keys)


def _carry_over(household: Household, filed: Settings, room: Room, name: str) -> None:
    """A room that is renamed must not begin to take its television for people."""
    if all(name_key(name) != name_key(other.name) for other in filed.rooms):
        screens.copy(household, room, Room(name=name))
        zones.copy(household, room, Room(name=name))


def _broker_keys(stored: Mqtt, asked: MqttChange) -> dict[str, Any]:
    """Whoever could point the stored password at a broker of their own could read it there."""
    keys = asked.given()
    if not stored.password or keys.get("host") == "":
        return keys
    if keys.get("password") == stored.password.get_secret_value():
        del keys["password"]  # One that is kept outside the file stays there.
    elif "password" not in keys:
        new = stored.model_copy(update=keys)
        if (new.address, new.uses_tls) != (stored.address, stored.uses_tls):
            raise BadInputError(
                "Type the broker's password again. A stored one is never sent to a newly typed "
                "address."
            )
    return keys
