#!/usr/bin/env python3
"""Prints who is here, and then who comes, speaks and goes.

.venv/bin/python examples/follow_dbus.py [--system]
"""

import asyncio
import sys

from dbus_fast import BusType, unpack_variants
from dbus_fast.aio import MessageBus

NAME, PATH = "org.kinfolk.Identity1", "/org/kinfolk/Identity1"


def show(what, variants):
    fields = unpack_variants(variants)
    print(f"{fields['room']}: {fields['person'] or '(someone unknown)'} {what}", flush=True)


async def main():
    kind = BusType.SYSTEM if "--system" in sys.argv else BusType.SESSION
    bus = await MessageBus(bus_type=kind).connect()
    kinfolk = bus.get_proxy_object(NAME, PATH, await bus.introspect(NAME, PATH)).get_interface(NAME)
    kinfolk.on_arrived(lambda fields: show("arrived", fields))
    kinfolk.on_spoke(lambda fields: show("spoke", fields))
    kinfolk.on_left(lambda fields: show("left", fields))
    for fields in await kinfolk.call_who_is_here(""):
        show("is here", fields)
    await bus.wait_for_disconnect()


asyncio.run(main())
