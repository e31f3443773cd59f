"""Asks Home Assistant's Supervisor, and through it the core. Only an app can."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import aiohttp

from kinfolk.errors import UnavailableError

ADDRESS = "http://supervisor"
ANSWER_WITHIN_S = 10.0


class SupervisorRefusalError(UnavailableError):
    """The request was understood, and the answer is no."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Home Assistant refused a request from Kinfolk ({reason}).")
        self.reason = reason


async def ask(method: str, path: str, body: Mapping[str, object] | None = None) -> Any:
    """Return the `data` of the Supervisor's answer."""
    async with _session() as session, session.request(method, ADDRESS + path, json=body) as reply:
        if reply.content_type != "application/json":
            reply.raise_for_status()
        answer = await reply.json()
        if answer["result"] != "ok":
            raise SupervisorRefusalError(answer["message"])
        return answer.get("data")


async def ask_core(command: Mapping[str, object]) -> Any:
    """Return the `result` of one command of the core's WebSocket API."""
    async with _session() as session, session.ws_connect(f"{ADDRESS}/core/websocket") as core:
        await core.receive_json()
        await core.send_json({"type": "auth", "access_token": os.environ["SUPERVISOR_TOKEN"]})
        if (await core.receive_json())["type"] != "auth_ok":
            raise SupervisorRefusalError("the app's token is not accepted")
        await core.send_json({"id": 1, **command})
        answer = await core.receive_json()
        if not answer["success"]:
            raise SupervisorRefusalError(answer["error"]["message"])
        return answer["result"]


@asynccontextmanager
async def _session() -> AsyncIterator[aiohttp.ClientSession]:
    headers = {"Authorization": f"Bearer {os.environ['SUPERVISOR_TOKEN']}"}
    try:
        async with asyncio.timeout(ANSWER_WITHIN_S), aiohttp.ClientSession(headers=headers) as made:
            yield made
    except aiohttp.ClientResponseError as error:
        raise UnavailableError(f"Home Assistant answers with error {error.status}.") from error
    # A socket that closes early gives a TypeError, and an answer of another shape any of these.
    except (aiohttp.ClientError, OSError, LookupError, TypeError, ValueError) as error:
        raise UnavailableError("Home Assistant does not answer.") from error
