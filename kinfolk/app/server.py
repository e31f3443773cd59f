"""The daemon's process: starts the runner and the frontends, and stops them."""

import asyncio
import gc
import logging
import os
import signal
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from kinfolk.app import wiring
from kinfolk.app.notices import harmless
from kinfolk.app.overrides import Overrides
from kinfolk.app.remote import Remote
from kinfolk.app.services import Services
from kinfolk.app.settings_watch import Following, stamp_of
from kinfolk.app.workers import Workers
from kinfolk.daemon.open_home import OpenHome
from kinfolk.daemon.runner import Runner
from kinfolk.errors import RefusedError
from kinfolk.frontends import systemd
from kinfolk.frontends.api import Api
from kinfolk.frontends.control import serve_control
from kinfolk.frontends.threads import in_thread
from kinfolk.heap import avoid_holes, hold_little_memory
from kinfolk.home import Home
from kinfolk.pipeline.events import Event, Learned, Occupancy, Presence
from kinfolk.settings_file import load_settings

log = logging.getLogger("kinfolk")

STOP_WITHIN_S = 1.2
# A query must get the interpreter back promptly from a thread that recognises or refits.
SWITCH_INTERVAL_S = 0.0005


def serve(
    camera: str | None, microphone: str | None, room: str, bus: str | None, models: Path | None
) -> None:
    home = Home.find()
    stamp = stamp_of(home.settings_file)
    filed, overrides = load_settings(home.settings_file), Overrides(room, camera, microphone, bus)
    settings = overrides.over(filed)
    handlers = [systemd.journal_handler() or logging.StreamHandler()]
    logging.basicConfig(format="%(asctime)s  %(message)s", datefmt="%H:%M:%S", handlers=handlers)
    log.setLevel(logging.INFO)
    with wiring.open_home(home, models, settings=settings) as opened:
        if isinstance(opened, Remote) or Remote.dial(home):  # Ours, or the system's.
            raise RefusedError("Kinfolk is already running. Ask it with `kinfolk who`.")
        networks = opened.household.networks
        avoid_holes()
        networks.load()
        hold_little_memory()
        opened.runner = Runner(opened.household, opened.control)
        gc.freeze()  # Spares the collector, and so every query, a walk through the libraries.
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        following = Following(
            opened,
            filed,
            stamp,
            overrides,
            lambda other: wiring.networks(home, other, models).load(),
        )
        # Unlike `asyncio.run`, this does not wait for a thread that is still dialling a dead host.
        status = asyncio.new_event_loop().run_until_complete(_serve(home, opened, following))
        # Threads may still be inside a network or a refit. Nothing that was acknowledged is lost:
        # it has been committed, and SQLite rolls back the rest.
        logging.shutdown()
        if following.needs_fresh_start and not status:
            _start_afresh(following.overrides, models)
        os._exit(status)


def _start_afresh(overrides: Overrides, models: Path | None) -> None:
    """The process keeps its id, and so its service."""
    folder = [f"--models={models}"] if models else []
    os.execv(sys.executable, [sys.executable, "-Pm", "kinfolk", "run", *overrides.options, *folder])


async def _serve(home: Home, opened: OpenHome, following: Following) -> int:
    """Return the process's exit status."""
    workers, runner = Workers(), opened.require_runner()

    def stop_for_good() -> None:
        following.needs_fresh_start = False
        workers.ended.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop_for_good)
    async with AsyncExitStack() as running:
        if sys.stderr.isatty():  # Names stay out of logs, which `forget` cannot reach.
            running.enter_context(runner.events.listening(_show))
        services = Services(opened, workers)
        async with following.held(services, workers.ended):
            await services.start()
            if workers.ended.is_set():
                return int(workers.failed)
            shared = home.socket.parent != home.data_folder
            await running.enter_async_context(
                serve_control(Api(opened), home.socket, shared=shared)
            )
            running.callback(workers.cancel)
            # Only now: a `pause -- COMMAND` that found no socket has taken its lock by this time.
            runner.start()
        log.info("Kinfolk is running, with %d enrolled.", len(opened.household.people))
        workers.spawn(following.watch())
        workers.spawn(
            systemd.keep_informed(lambda: systemd.status_of(runner), lambda: runner.progress)
        )
        await workers.ended.wait()
        with suppress(TimeoutError):
            await asyncio.wait_for(in_thread(runner.stop), STOP_WITHIN_S)
    return int(workers.failed)


def _show(event: Event) -> None:
    match event.subject:
        case Presence(person=person, room=room):
            log.info("%s", harmless(f"{room}: {person or '(someone unknown)'} {event.topic}"))
        case Occupancy(room=room):
            log.info("%s", harmless(f"{room}: {event.topic}"))
        case Learned(person=person, room=room, modality=modality):
            log.info("%s", harmless(f"{room}: learned a {modality} of {person}"))
