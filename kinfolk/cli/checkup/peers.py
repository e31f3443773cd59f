"""Checks the programs that Kinfolk talks with: the bus, the broker and the speech recogniser."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import suppress

from dbus_fast import BusType, Message, MessageType
from dbus_fast.aio import MessageBus

from kinfolk.cli.checkup.findings import Finding, Result
from kinfolk.frontends.dbus import NAME, PATH
from kinfolk.settings import Settings

_TIMEOUT_S = 5
_NO_BUS = {
    "session": "Install dbus-user-session and log in again, or start Kinfolk with "
    "`dbus-run-session`. Everything else works without it.",
    "system": "Check it with: systemctl status dbus",
}


def check_bus(bus: str, running: bool) -> Finding:
    if bus == "none":
        return Finding("bus", Result.NOTE, "D-Bus is switched off under [dbus].")
    try:
        refusal = asyncio.run(asyncio.wait_for(_ask(bus, running), _TIMEOUT_S))
    except Exception:  # dbus-fast fails in many ways, and the cure is the same for all.
        return Finding("bus", Result.FAILED, f"The {bus} bus cannot be reached. {_NO_BUS[bus]}")
    if refusal is None:
        does = f"answers as {NAME} on" if running else "can reach"
        return Finding("bus", Result.OK, f"Kinfolk {does} the {bus} bus.")
    if refusal.endswith("AccessDenied"):
        cure = "This account may not ask. Join the group kinfolk, then log in again."
    else:
        cure = f"The daemon is not on this {bus} bus. Its log says why."
    return Finding("bus", Result.FAILED, cure)


async def _ask(kind: str, running: bool) -> str | None:
    """Return the name of the error, if there is one."""
    bus = MessageBus(bus_type=BusType.SYSTEM if kind == "system" else BusType.SESSION)
    try:
        await bus.connect()
        if not running:  # A question would make D-Bus start the service.
            return None
        reply = await bus.call(Message(NAME, PATH, NAME, "ListPeople"))
        return reply.error_name if reply.message_type is MessageType.ERROR else None
    finally:
        with suppress(Exception):
            bus.disconnect()


def check_servers(settings: Settings) -> Iterator[Finding]:
    if settings.mqtt.host:
        yield _reach("broker", settings.mqtt.address, "host and port under [mqtt]")
    if settings.wyoming.recogniser:
        address = settings.wyoming.recogniser_address
        yield _reach("recogniser", address, "recogniser under [wyoming]")


def _reach(check: str, address: tuple[str, int], keys: str) -> Finding:
    place = f"{address[0]}, port {address[1]},"
    try:
        socket.create_connection(address, _TIMEOUT_S).close()
    except (OSError, UnicodeError):
        cure = f"Check that it is running, and check {keys}."
        return Finding(check, Result.FAILED, f"{place} cannot be reached. {cure}")
    return Finding(check, Result.OK, f"{place} accepts connections.")
