"""Enrolling a voice through a room's satellite."""

import asyncio
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext

from kinfolk.daemon.health import Health
from kinfolk.daemon.open_home import OpenHome
from kinfolk.enrollment.progress import Progress
from kinfolk.errors import RefusedError, needs_extra
from kinfolk.frontends.operation import Right, operation
from kinfolk.household.household import Household
from kinfolk.results import Enrolled
from kinfolk.settings import Room


@operation(Right.ASK, writes=False)
def enrolls(household: Household, room: str = "") -> bool:
    """Whether to enroll by satellite: in a room that was named, or that has nothing else."""
    chosen = household.settings.room(room)
    return bool(chosen.wyoming_port and (room or not (chosen.camera or chosen.microphone)))


@operation(Right.MANAGE)
def enroll(
    home: OpenHome, name: str, room: str = "", twin: bool = False
) -> Generator[Progress | Enrolled]:
    from kinfolk.daemon.satellite_enrollment import enroll_by_satellite

    chosen = home.household.settings.room(room)
    if not chosen.wyoming_port:
        raise RefusedError(f"The room {chosen.name} has no wyoming_port, so no satellite.")
    with nullcontext() if home.runner else _own_proxy(home, chosen):
        yield from enroll_by_satellite(home, name, chosen, twin)


@contextmanager
def _own_proxy(home: OpenHome, room: Room) -> Iterator[None]:
    """Open the room's port for as long as an enrollment lasts, when no daemon holds it."""
    with needs_extra("home", "A voice satellite"):
        from kinfolk.frontends.wyoming.proxy import Proxy

    proxy = Proxy(home, room, Health())
    with asyncio.Runner() as runner, closing(runner.run(proxy.listen())):
        loop = runner.get_loop()
        serving = threading.Thread(target=loop.run_forever, name="proxy", daemon=True)
        serving.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(loop.stop)
            serving.join()
