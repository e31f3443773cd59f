"""A household with its rooms, MQTT and proxies, running in the test's own process."""

import asyncio
import shutil
import tempfile
import threading
import tomllib
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from kinfolk.daemon.enrolling import enroll_files
from kinfolk.daemon.household import Household
from kinfolk.daemon.live import Live
from kinfolk.files import find_files
from kinfolk.frontends.home_assistant import services
from kinfolk.settings import Settings
from kinfolk.store.store import Store
from tests.support import samples
from tests.support.servers import free_port, wait_for

FIRST, SECOND, THIRD = samples.MEMBERS[:3]
VISITOR = samples.STRANGERS[0]

_TEMPLATE = tempfile.TemporaryDirectory()


def enroll_two(store_file, networks):
    """Give a home FIRST and SECOND, who are enrolled once for all the tests."""
    template = Path(_TEMPLATE.name, "household.db")
    if not template.exists():
        with open_household(template.parent, "", networks) as household:
            for name in (FIRST, SECOND):
                files = find_files([str(samples.enrollment(name))])
                enroll_files(household, name, files, twin=False)
    shutil.copy(template, store_file)


def room(name, **keys):
    return f'[[rooms]]\nname = "{name}"\n' + "".join(f'{k} = "{v}"\n' for k, v in keys.items())


def proxied(name, **keys):
    """Return a room with a proxy, and its port."""
    port = free_port()
    return f"{room(name, **keys)}wyoming_port = {port}\n", port


@contextmanager
def open_household(folder, toml, networks):
    store = Store(folder / "household.db")
    with closing(store.database):
        yield Household(store, Settings.model_validate(tomllib.loads(toml)), lambda: networks)


@contextmanager
def running(folder, toml, networks):
    """Give the household of a home that has FIRST and SECOND, unless it has a store already."""
    folder.mkdir(exist_ok=True)
    if not (folder / "household.db").exists():
        enroll_two(folder / "household.db", networks)
    with open_household(folder, toml, networks) as household, asyncio.Runner() as runner:
        live, loop = Live(household), runner.get_loop()
        started = services(household, live)
        tasks = [loop.create_task(service.run()) for service in started]
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            wait_for(lambda: all(service.tried.is_set() for service in started), "the services")
            live.start()
            yield household
        finally:
            live.stop()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            for task in tasks:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    loop.run_until_complete(task)
