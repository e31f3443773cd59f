"""A household with its rooms, MQTT and proxies, running in the test's own process."""

import asyncio
import threading
import tomllib
from contextlib import closing, contextmanager, suppress

from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.runner import Runner
from kinfolk.frontends.home_assistant import services
from kinfolk.household.household import Household
from kinfolk.settings import Settings
from kinfolk.store.store import Store
from tests.support import samples
from tests.support.servers import free_port, wait_for

FIRST, SECOND, THIRD = samples.MEMBERS[:3]
VISITOR = samples.STRANGERS[0]


def room(name, **keys):
    return f'[[rooms]]\nname = "{name}"\n' + "".join(f'{k} = "{v}"\n' for k, v in keys.items())


def proxied(name, **keys):
    """Return a room with a proxy, and its port."""
    port = free_port()
    return f"{room(name, **keys)}wyoming_port = {port}\n", port


@contextmanager
def opened_home(folder, toml, networks):
    store = Store(folder / "household.db")
    with closing(store.database):
        settings = Settings.model_validate(tomllib.loads(toml))
        yield OpenHome.of(Household(store, settings, lambda: networks))


@contextmanager
def running(folder, toml, networks):
    """Give the open home. The fixture `enrolled` puts FIRST and SECOND in `tmp_path / "home"`."""
    folder.mkdir(exist_ok=True)
    with opened_home(folder, toml, networks) as opened, asyncio.Runner() as runner:
        live = opened.runner = Runner(opened.household, opened.control)
        loop = runner.get_loop()
        started = services(live)
        tasks = [loop.create_task(service.run()) for service in started]
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            wait_for(lambda: all(service.tried.is_set() for service in started), "the services")
            live.start()
            yield opened
        finally:
            live.stop()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            for task in tasks:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    loop.run_until_complete(task)
