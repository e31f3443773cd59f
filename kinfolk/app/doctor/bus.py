"""Checks that the bus can be reached, and that the daemon answers on it."""

import asyncio
from contextlib import suppress

from dbus_fast import BusType, Message, MessageType
from dbus_fast.aio import MessageBus

from kinfolk.app.doctor.findings import Finding, Result
from kinfolk.frontends.dbus import NAME, PATH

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
        if not running:
            return None
        reply = await bus.call(Message(NAME, PATH, NAME, "ListPeople"))
        return reply.error_name if reply.message_type is MessageType.ERROR else None
    finally:
        with suppress(Exception):
            bus.disconnect()
