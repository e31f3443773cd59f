"""Keeps trying for the networks that the daemon had to start without."""

import asyncio

from kinfolk.embeddings.interface import Obtainable
from kinfolk.frontends.threads import in_thread

FIRST_RETRY_S = 10.0
"""A service often starts before the network is up."""
LAST_RETRY_S = 3600.0


async def keep_trying(network: Obtainable, wait_s: float = FIRST_RETRY_S) -> None:
    """Return once its file is there. Each wait is twice the last."""
    while not await in_thread(network.obtain):
        await in_thread(network.get)  # Says once what is lacking, even in an empty room.
        await asyncio.sleep(wait_s)
        wait_s = min(2 * wait_s, LAST_RETRY_S)
