"""What the daemon's command line names, in place of what `config.toml` says."""

from dataclasses import asdict, dataclass, replace

from kinfolk.names import name_key
from kinfolk.settings import Room, Settings, with_sensors


@dataclass(frozen=True)
class Overrides:
    room: str
    camera: str | None
    microphone: str | None
    bus: str | None

    @property
    def options(self) -> list[str]:
        """As `kinfolk run` takes them."""
        given = asdict(self) | {"room": self.room or None}
        return [f"--{key}={value}" for key, value in given.items() if value is not None]

    def over(self, filed: Settings) -> Settings:
        named = self.room or self.camera is not None or self.microphone is not None
        chosen = filed.room(self.room) if named else None
        rooms = (
            with_sensors(room, self.camera, self.microphone) if room is chosen else room
            for room in filed.rooms
        )
        dbus = filed.dbus.model_copy(update={"bus": self.bus or filed.dbus.bus})
        new = filed.model_copy(update={"rooms": tuple(rooms), "dbus": dbus})
        new.model_fields_set.intersection_update(filed.model_fields_set)
        return new

    def after(self, old: Settings, new: Settings) -> "Overrides":
        """The user's latest word holds: a sensor that is changed in the file is no longer named."""
        if self.camera is None and self.microphone is None:
            return replace(self, room="")
        was = old.room(self.room)
        if not (now := _successor(was, old, new)):
            return Overrides("", None, None, self.bus)
        camera = self.camera if now.camera == was.camera else None
        microphone = self.microphone if now.microphone == was.microphone else None
        return Overrides(now.name, camera, microphone, self.bus)


def _successor(was: Room, old: Settings, new: Settings) -> Room | None:
    """The room of that name, or else the new room whose sensors are most like its own."""

    def likeness(room: Room) -> tuple[bool, int]:
        same = (room.camera == was.camera) + (room.microphone == was.microphone)
        return name_key(room.name) == name_key(was.name), same

    others = {name_key(room.name) for room in old.rooms if room is not was}
    return max((r for r in new.rooms if name_key(r.name) not in others), key=likeness, default=None)
