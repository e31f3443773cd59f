"""Tells systemd that the daemon is ready, how it is doing, and that it still makes progress."""

import asyncio
import logging
import os
import sys
from collections.abc import Callable

from kinfolk.daemon.runner import Runner
from kinfolk.errors import UnavailableError, needs_extra

log = logging.getLogger(__name__)

_LOOK_EVERY_S = 2.0


def journal_handler() -> logging.Handler | None:
    """Return a handler that keeps each line's priority, if standard error is the journal."""
    stream = os.fstat(sys.stderr.fileno())
    if os.environ.get("JOURNAL_STREAM") != f"{stream.st_dev}:{stream.st_ino}":
        return None
    try:
        from systemd.journal import JournalHandler
    except ModuleNotFoundError:
        return None  # A desktop's programs also write to the journal, and need not have the extra.
    handler: logging.Handler = JournalHandler(SYSLOG_IDENTIFIER="kinfolk")
    handler.setFormatter(logging.Formatter())
    return handler


def status_of(runner: Runner) -> str:
    """Give no names, since every account can read a service's status."""
    if runner.control.paused:
        return "Paused"
    states = [f"{s.room} {s.sensor} {s.state}" for s in runner.sensors()] or ["No sensors"]
    states += [f"{f.room or ''} {f.component} failing".lstrip() for f in runner.health.faults()]
    return ", ".join(states)


async def keep_informed(status: Callable[[], str], progress: Callable[[], int]) -> None:
    """Run until cancelled. The watchdog is fed only if `progress` has grown since the last time."""
    if "NOTIFY_SOCKET" not in os.environ:
        return
    try:
        with needs_extra("devices", "Telling systemd that Kinfolk is ready"):
            from systemd.daemon import notify
    except UnavailableError as error:
        log.warning("%s", error)
        return
    watchdog_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
    told, reached = status(), progress()
    notify(f"READY=1\nSTATUS={told}")
    try:
        while True:
            await asyncio.sleep(min(_LOOK_EVERY_S, watchdog_s / 4 or _LOOK_EVERY_S))
            if told != (told := status()):
                notify(f"STATUS={told}")
            if reached != (reached := progress()) and watchdog_s:
                notify("WATCHDOG=1")
    finally:
        notify("STOPPING=1")
