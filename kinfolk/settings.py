"""`config.toml`: its keys, their defaults, and what they may hold."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from kinfolk.errors import BadInputError, NotFoundError
from kinfolk.installation import in_app, in_container
from kinfolk.names import clean_name, name_key
from kinfolk.words import Modality

DEFAULT_ROOM = "home"
DEFAULT_SENSOR = "default"
NO_SENSOR = "none"
MAX_TOPIC_LENGTH = 500
INGRESS_PORT = 8099
"""Where an app serves the page."""
_ROUNDING = 0.002
"""Two fractions that were each rounded to three places can add up to a little over 1."""


def _name(typed: str) -> str:
    try:
        return clean_name(typed)
    except BadInputError as error:
        raise ValueError(str(error)) from error


def _source(typed: str | None) -> str | None:
    return None if typed is None or typed.strip().lower() in ("", NO_SENSOR) else typed.strip()


def _host(typed: str) -> str:
    if not re.fullmatch(r"[\w-][\w.-]*|[0-9a-fA-F]*:[0-9a-fA-F.]*:[\w:.%]*", typed.strip()):
        raise ValueError("give only a host's name or address, such as 192.168.1.5")
    return typed.strip()


def _host_and_port(typed: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:tcp://)?\[?([\w.:%-]+?)\]?:([0-9]{1,5})/?", typed.strip())
    if not found or not 0 < int(found[2]) < 65_536:
        raise ValueError("write it as tcp://HOST:PORT")
    return found[1], int(found[2])


Host = Annotated[str, AfterValidator(_host)]


def _anchored(path: Path, info: ValidationInfo) -> Path:
    """A relative path starts from the folder of the settings file."""
    return Path(info.context or "", os.path.expanduser(path))  # noqa: PTH111 - never raises


def _model_name(typed: str, info: ValidationInfo) -> str:
    return str(_anchored(Path(typed), info)) if typed.lower().endswith(".onnx") else typed


def inside_picture(region: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    """Return the region, or raise ValueError."""
    x, y, width, height = region
    if not all(0 <= part <= 1 for part in region):
        raise ValueError("give x, y, width and height as fractions of the picture, from 0 to 1")
    if not (width and height and max(x, y) < 1):
        raise ValueError("a region must cover some of the picture")
    if max(x + width, y + height) > 1 + _ROUNDING:
        raise ValueError(
            "the region runs off the picture. Its numbers are x, y, width and height, so "
            "x + width and y + height can each be at most 1"
        )
    return region


def _quarter_turns(typed: object) -> int:
    whole = re.fullmatch(r"(-?[0-9]+)(\.0)?", str(typed))
    if not whole or int(whole[1]) % 90:
        raise ValueError("give 0, 90, 180 or 270: the degrees to turn the picture clockwise")
    return int(whole[1]) % 360


def _topic(typed: str) -> str:
    if not (0 < len(typed) <= MAX_TOPIC_LENGTH and typed.isprintable() and typed == typed.strip()):
        raise ValueError(
            f"give an MQTT topic of at most {MAX_TOPIC_LENGTH} characters, with no space at "
            'either end, such as "zigbee2mqtt/hall radar"'
        )
    if re.search(r"[+#]|^\$", typed):
        raise ValueError("name one sensor's topic in full, with no + or #, and no $ in front")
    return typed


File = Annotated[Path, AfterValidator(_anchored)]
ModelName = Annotated[str, AfterValidator(_model_name)]
Port = Annotated[int, Field(ge=1, le=65_535)]
Source = Annotated[str | None, AfterValidator(_source)]
Region = Annotated[tuple[float, float, float, float], AfterValidator(inside_picture)]
"""x, y, width and height as fractions of the picture, so that it survives a change of size."""


def satellite_in(room: str) -> str:
    """Return what a room's voice satellite is called as a source."""
    return f"satellite in {room}"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Room(Section):
    name: Annotated[str, AfterValidator(_name)]
    camera: Source = None
    microphone: Source = None
    ignore: tuple[Region, ...] = ()
    rotate: Annotated[int, BeforeValidator(_quarter_turns)] = 0
    """Degrees by which the camera's picture is turned clockwise."""
    wyoming_port: Port | None = None
    occupancy_topic: Annotated[str, AfterValidator(_topic)] | None = None
    """Where an occupancy sensor publishes on the MQTT broker."""
    leave_after_s: float | None = Field(default=None, ge=1)
    """In place of `presence.leave_after_s`."""

    @property
    def sources(self) -> dict[Modality, str]:
        """The sensors that it has."""
        named = {Modality.FACE: self.camera, Modality.VOICE: self.microphone}
        return {modality: source for modality, source in named.items() if source}

    def through_satellite(self) -> Self:
        """Return the room with its voice satellite in place of its microphone."""
        return self.model_copy(update={"microphone": satellite_in(self.name)})


class Models(Section):
    folder: File | None = None
    preset: Literal["kinfolk", "published"] = "kinfolk"
    face: ModelName = "sface"
    voice: ModelName = "campplus"
    face_calibration: File | None = None
    voice_calibration: File | None = None


class Learning(Section):
    enabled: bool = True
    every_s: float = Field(default=30, ge=1)


class PresenceSettings(Section):
    leave_after_s: float = Field(default=30, ge=1)


class DBus(Section):
    bus: Literal["session", "system", "none"] = "none" if in_container() else "session"


class Mqtt(Section):
    host: Annotated[str, AfterValidator(lambda typed: typed and _host(typed))] = ""
    port: Port | None = None
    username: str | None = None
    password: SecretStr | None = None
    tls: bool = False
    ca_file: File | None = None
    cert_file: File | None = None
    key_file: File | None = None
    discovery_prefix: str = Field(default="homeassistant", pattern=r"^[\w-]+(/[\w-]+)*$")
    name: Annotated[str, AfterValidator(_name)] = "Kinfolk"
    stranger_picture: bool = False

    def is_own(self, topic: str) -> bool:
        """Whether Kinfolk publishes there, itself or through Home Assistant's statestream."""
        slug = re.sub(r"[\W_]+", "_", self.name.lower())
        entity = rf"(kinfolk_[^/]+|{slug}_[^/]+_occupied)"
        return bool(re.search(rf"^kinfolk/|/(binary_sensor|sensor|device)/{entity}/", topic))

    @property
    def uses_tls(self) -> bool:
        """Whoever names a certificate does not mean their password to travel in the clear."""
        return self.tls or bool(self.ca_file or self.cert_file)

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.uses_tls else 1883)

    @property
    def asks_supervisor(self) -> bool:
        """In an app, the host "supervisor" stands for whichever broker the Supervisor knows of."""
        return self.host == "supervisor" and in_app()

    @property
    def where(self) -> str:
        return (
            "Home Assistant's broker"
            if self.asks_supervisor
            else "{}, port {}".format(*self.address)
        )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if "host" not in self.model_fields_set and self.model_dump(exclude_defaults=True):
            raise ValueError('name the broker, as in host = "192.168.1.5", or remove [mqtt]')
        if self.key_file and not self.cert_file:
            raise ValueError("a key_file needs a cert_file")
        return self


class Wyoming(Section):
    recogniser: str | None = Field(
        default=None, validation_alias=AliasChoices("recogniser", "recognizer")
    )
    host: Host = "127.0.0.1"
    prefix: bool = False

    @property
    def recogniser_address(self) -> tuple[str, int]:
        return _host_and_port(self.recogniser or "")


class PageSettings(Section):
    network: bool = False
    """Whether the daemon serves the page to paired devices."""
    host: Host = "0.0.0.0"
    port: Port = 8547
    name: Host | None = None
    """What devices call this machine, if not by its address or its own name."""
    cert_file: File | None = None
    key_file: File | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("a key_file needs a cert_file")
        if self.cert_file and not self.name:
            raise ValueError('give the name that the certificate is for, as in name = "home.lan"')
        return self


class Settings(Section):
    rooms: tuple[Room, ...] = Field(
        default=(Room(name=DEFAULT_ROOM, camera=DEFAULT_SENSOR, microphone=DEFAULT_SENSOR),),
        max_length=32,
    )
    models: Models = Models()
    learning: Learning = Learning()
    presence: PresenceSettings = PresenceSettings()
    dbus: DBus = DBus()
    mqtt: Mqtt = Mqtt()
    wyoming: Wyoming = Wyoming()
    page: PageSettings = PageSettings()

    @model_validator(mode="after")
    def _rooms_differ(self) -> Self:
        if len({name_key(room.name) for room in self.rooms}) < len(self.rooms):
            raise ValueError("two rooms have the same name")
        return self

    @model_validator(mode="after")
    def _proxies_are_whole(self) -> Self:
        ports = [room.wyoming_port for room in self.rooms if room.wyoming_port]
        if not ports and self.wyoming.recogniser is None:
            return self
        if not ports:
            raise ValueError("[wyoming] needs a [[rooms]] entry with a wyoming_port, such as 10301")
        try:
            host, port = self.wyoming.recogniser_address
        except ValueError as error:
            raise ValueError(f"a wyoming_port needs a recogniser in [wyoming]: {error}") from None
        if host in ("localhost", "127.0.0.1", self.wyoming.host):
            ports.append(port)
        if len(set(ports)) < len(ports):
            raise ValueError("each wyoming_port must differ from the others and the recogniser's")
        return self

    @model_validator(mode="after")
    def _page_keeps_its_port(self) -> Self:
        taken = [INGRESS_PORT] * in_app() + [self.page.port] * self.page.network
        for room in self.rooms:
            if room.wyoming_port in taken:
                raise ValueError(f"the page uses port {room.wyoming_port}, so {room.name} cannot")
        return self

    @model_validator(mode="after")
    def _topics_can_be_heard(self) -> Self:
        for topic in self.rooms_by_topic:
            if "host" not in self.mqtt.model_fields_set:
                raise ValueError("an occupancy_topic needs a broker: name its host under [mqtt]")
            if self.mqtt.is_own(topic):
                raise ValueError(
                    f"the occupancy_topic {topic} is one of Kinfolk's own, so the room would keep "
                    "itself occupied for ever. Name a sensor's topic"
                )
        return self

    @property
    def names_rooms(self) -> bool:
        """If not, the one room is the default."""
        return "rooms" in self.model_fields_set

    @property
    def rooms_by_topic(self) -> dict[str, list[str]]:
        """The names of the rooms that listen to each occupancy topic."""
        topics = (room.occupancy_topic for room in self.rooms if room.occupancy_topic)
        return {t: [r.name for r in self.rooms if r.occupancy_topic == t] for t in topics}

    def room(self, name: str = "") -> Room:
        """Return the room of that name, or with no name the first."""
        for room in self.rooms:
            if not name or name_key(room.name) == name_key(name):
                return room
        if not self.rooms:
            raise NotFoundError("There is no room yet. Add one on the page, or in config.toml.")
        known = ", ".join(room.name for room in self.rooms)
        raise NotFoundError(f"There is no room called {name!r}. The rooms are: {known}.")


def with_sensors(room: Room, camera: str | None, microphone: str | None) -> Room:
    """Return the room with the sensors that were named on a command line in place of its own."""
    named = {"camera": camera, "microphone": microphone}
    return room.model_copy(update={k: _source(v) for k, v in named.items() if v is not None})
