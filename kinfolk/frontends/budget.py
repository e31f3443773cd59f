"""The cap on the bytes of uploads that one process holds in memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from kinfolk.errors import RefusedError
from kinfolk.frontends.callers import has_gone

WAIT_S = 60
_POLL_S = 0.1


class UploadBudget:
    """Used on the event loop. A whole size is set aside at once, so that two never deadlock."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._held_bytes = 0

    @asynccontextmanager
    async def holding(self, size_bytes: int, request: web.Request) -> AsyncIterator[None]:
        for _ in range(round(WAIT_S / _POLL_S)):
            if self._held_bytes + size_bytes <= self._max_bytes or has_gone(request):
                break
            await asyncio.sleep(_POLL_S)
        if self._held_bytes + size_bytes > self._max_bytes:
            raise RefusedError(
                f"Kinfolk is busy with other files, and holds at most {self._max_bytes // 10**6} "
                "MB at once. Nothing was stored. Try again when those are done."
            )
        self._held_bytes += size_bytes
        try:
            yield
        finally:
            self._held_bytes -= size_bytes
