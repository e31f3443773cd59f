"""Work that is done for an HTTP client, and ends when that client has gone."""

import asyncio
import select
from collections.abc import Callable
from typing import TypeVar

from aiohttp import web

from kinfolk.cancellation import cancellable
from kinfolk.frontends.threads import in_thread

Result = TypeVar("Result")


def while_wanted(request: web.Request, work: Callable[[], Result]) -> asyncio.Future[Result]:
    def run() -> Result:
        with cancellable(lambda: has_gone(request)):
            return work()

    return in_thread(run)


def has_gone(request: web.Request) -> bool:
    """Ask the kernel, because the event loop sees no hang-up behind an upload that waits unread."""
    peer = request.get_extra_info("socket")
    if peer is None or (descriptor := peer.fileno()) < 0:
        return True
    hang_up = select.poll()
    hang_up.register(descriptor, select.POLLRDHUP)
    return bool(hang_up.poll(0))
