"""The D-Bus service."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Annotated

from dbus_fast import BusType, DBusError, NameFlag, PropertyAccess, RequestNameReply, Variant
from dbus_fast.aio import MessageBus
from dbus_fast.annotations import DBusBool, DBusDict, DBusDouble, DBusSignature, DBusStr
from dbus_fast.service import ServiceInterface, dbus_method, dbus_property, dbus_signal

from kinfolk.clock import now_s
from kinfolk.daemon.runner import Runner
from kinfolk.errors import KinfolkError, UnavailableError
from kinfolk.frontends.rate import RateLimit
from kinfolk.frontends.threads import in_thread
from kinfolk.pipeline.events import Event, Topic

log = logging.getLogger(__name__)

NAME = "org.kinfolk.Identity1"
PATH = "/org/kinfolk/Identity1"
RETRY_S = 1.0
CONNECT_TIMEOUT_S = 5.0
RESUMES_PER_S = 5
RESUME_BURST = 50
_SIGNALS = (Topic.ARRIVED, Topic.LEFT, Topic.SPOKE, Topic.LEARNED)

Dicts = Annotated[list[dict[str, Variant]], DBusSignature("aa{sv}")]
Strings = Annotated[list[str], DBusSignature("as")]


class Identity(ServiceInterface):
    """Queries read what the pipeline has published, and wait for no lock and no disk."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(NAME)
        self._runner = runner
        self._rate = RateLimit(RESUMES_PER_S, RESUME_BURST)
        self._pausing = asyncio.Lock()
        self._told = self._properties()

    @dbus_method()
    def WhoIsHere(self, room: DBusStr) -> Dicts:
        with _named_errors():
            return [_variants(asdict(entry)) for entry in self._runner.present(room)]

    @dbus_method()
    def WhoSpoke(self, room: DBusStr, within_seconds: DBusDouble) -> DBusDict:
        with _named_errors():
            speech = self._runner.last_speech(room, within_seconds)
        return _variants(asdict(speech)) if speech else {}

    @dbus_method()
    def WhoCommanded(self, room: DBusStr) -> DBusDict:
        with _named_errors():
            speech = self._runner.last_command(room)
        return _variants(asdict(speech)) if speech else {}

    @dbus_method()
    def ListPeople(self) -> Dicts:
        return [_variants(asdict(person)) for person in self._runner.household.people]

    @dbus_method()
    async def Pause(self, seconds: DBusDouble) -> None:
        """Never refused for its rate. Many at once take turns, and so share one thread."""
        async with self._pausing:
            with _named_errors():
                await in_thread(lambda: self._runner.control.pause(seconds))

    @dbus_method()
    async def Resume(self) -> None:
        with _named_errors():
            self._rate.admit(None, now_s())
            await in_thread(self._runner.control.resume)

    @dbus_property(PropertyAccess.READ)
    def Present(self) -> Strings:
        return sorted({entry.person for entry in self._runner.present() if entry.person})

    @dbus_property(PropertyAccess.READ)
    def Occupied(self) -> Strings:
        return sorted(room.room for room in self._runner.occupancy() if room.held_by)

    @dbus_property(PropertyAccess.READ)
    def Paused(self) -> DBusBool:
        return self._runner.control.paused

    @dbus_property(PropertyAccess.READ)
    def Sensors(self) -> Dicts:
        return [_variants(asdict(sensor)) for sensor in self._runner.sensors()]

    @dbus_signal()
    def Arrived(self, event: Event) -> DBusDict:
        return _variants(event.fields())

    @dbus_signal()
    def Left(self, event: Event) -> DBusDict:
        return _variants(event.fields())

    @dbus_signal()
    def Spoke(self, event: Event) -> DBusDict:
        return _variants(event.fields())

    @dbus_signal()
    def Learned(self, event: Event) -> DBusDict:
        return _variants(event.fields())

    def tell(self, event: Event) -> None:
        if event.topic in _SIGNALS:
            getattr(self, event.topic.capitalize())(event)
        before, self._told = self._told, self._properties()
        if changed := {name: now for name, now in self._told.items() if now != before[name]}:
            self.emit_properties_changed(changed)

    def _properties(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("Present", "Occupied", "Paused", "Sensors")}


class BusService:
    """Holds the name for as long as it runs, through restarts of the bus."""

    def __init__(self, runner: Runner, bus: str) -> None:
        self.tried = asyncio.Event()
        """Set once the name is held, or the first attempt has failed."""
        self._runner = runner
        self._identity = Identity(runner)
        self._bus = bus

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        available = None
        with self._runner.events.listening(
            lambda event: loop.call_soon_threadsafe(self._identity.tell, event)
        ):
            while True:
                bus = None
                try:
                    kind = BusType.SYSTEM if self._bus == "system" else BusType.SESSION
                    bus = MessageBus(bus_type=kind)
                    async with asyncio.timeout(CONNECT_TIMEOUT_S):
                        await self._take_name(bus)
                    log.info("Answering as %s on the %s bus.", NAME, self._bus)
                    available = True
                    self.tried.set()
                    await bus.wait_for_disconnect()  # type: ignore[no-untyped-call]
                except Exception as error:
                    if available is not False:
                        log.warning(
                            "D-Bus is unavailable on the %s bus (%s). Everything else works, "
                            "and Kinfolk keeps trying.",
                            self._bus,
                            str(error) or "the connection ended",
                        )
                    available = False
                    self.tried.set()
                finally:
                    if bus is not None:
                        with suppress(Exception):
                            bus.unexport(PATH)
                        bus.disconnect()
                await asyncio.sleep(RETRY_S)

    async def _take_name(self, bus: MessageBus) -> None:
        await bus.connect()
        bus.export(PATH, self._identity)
        if await bus.request_name(NAME, NameFlag.DO_NOT_QUEUE) != RequestNameReply.PRIMARY_OWNER:
            raise UnavailableError(f"another program holds {NAME}")


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except KinfolkError as error:
        kind = type(error).__name__.removesuffix("Error")
        raise DBusError(f"{NAME}.Error.{kind}", str(error)) from error


def _variants(fields: Mapping[str, object]) -> dict[str, Variant]:
    return {key: _variant(value) for key, value in fields.items()}


def _variant(value: object) -> Variant:
    match value:
        case bool():
            return Variant("b", value)
        case int():
            return Variant("x", value)
        case float():
            return Variant("d", value)
        case tuple():
            return Variant("as", [str(item) for item in value])
        case _:
            # A path can hold bytes that are not UTF-8, over which the bus would disconnect us.
            return Variant("s", str(value or "").encode(errors="replace").decode())
