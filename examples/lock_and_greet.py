#!/usr/bin/env python3
"""Locks this desktop when its owner has gone, and greets them on return. It never unlocks.

.venv/bin/python examples/lock_and_greet.py Ada [--room study] [--system]
"""

import argparse
import asyncio
import shutil
import subprocess
import sys
from contextlib import suppress

from dbus_fast import BusType, DBusError, unpack_variants
from dbus_fast.aio import MessageBus

from kinfolk.names import name_key

NAME, PATH = "org.kinfolk.Identity1", "/org/kinfolk/Identity1"
NOT_RUNNING = "org.freedesktop.DBus.Error.ServiceUnknown"


async def connect(bus):
    """At login, this may start before Kinfolk. From then on it outlives Kinfolk's restarts."""
    while True:
        try:
            description = await bus.introspect(NAME, PATH)
            return bus.get_proxy_object(NAME, PATH, description).get_interface(NAME)
        except DBusError as error:
            if error.type != NOT_RUNNING:
                raise
        await asyncio.sleep(1)


async def main(name, room, system):
    bus = await MessageBus(bus_type=BusType.SYSTEM if system else BusType.SESSION).connect()
    kinfolk = await connect(bus)
    people = unpack_variants(await kinfolk.call_list_people())
    # An id stays the same through a rename.
    owner = next((p["id"] for p in people if name_key(p["person"]) == name_key(name)), None)
    if owner is None:
        sys.exit(f"Nobody called {name} is enrolled. `kinfolk people` lists the names.")
    await kinfolk.call_who_is_here(room)  # It refuses a room that does not exist.

    def is_here(entry):
        return name_key(entry["room"]) == name_key(room)

    async def is_watched():
        """With only a microphone left, an owner who is quiet would seem to have gone."""
        sensors = filter(is_here, unpack_variants(await kinfolk.get_sensors()))
        return all(s["state"] in ("working", "behind") for s in sensors if s["sensor"] == "camera")

    async def follow():
        locked = False
        while entry := unpack_variants(await moves.get()):
            if entry["id"] != owner or not is_here(entry):
                continue
            with suppress(DBusError):  # Kinfolk has just stopped.
                # After a pause or a lost camera, they may well be sitting here still.
                if entry.get("reason") == "gone" and await is_watched():
                    locked = True
                    subprocess.run(["loginctl", "lock-session"])
            if "reason" not in entry and locked:
                locked = False
                subprocess.run(["notify-send", "--", f"Welcome back, {entry['person']}"])

    moves = asyncio.Queue()
    kinfolk.on_arrived(moves.put_nowait)
    kinfolk.on_left(moves.put_nowait)
    print(f"This desktop locks when {name} has gone.", flush=True)
    await asyncio.gather(follow(), bus.wait_for_disconnect())


parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("name", help="the member whose desktop this is")
parser.add_argument("--room", default="home", help="the room that it stands in")
parser.add_argument("--system", action="store_true", help="for the system service")
arguments = parser.parse_args()
for program in ("loginctl", "notify-send"):
    shutil.which(program) or sys.exit(f"{program} is not installed.")
try:
    asyncio.run(main(**vars(arguments)))
except DBusError as error:
    sys.exit(error.text)
except (KeyboardInterrupt, EOFError):  # The bus ends with the session.
    pass
