"""The page in Home Assistant's sidebar: the app's way in, for administrators."""

import asyncio
from math import inf

from aiohttp import web

from kinfolk.clock import now_s
from kinfolk.errors import DeniedError
from kinfolk.frontends.supervisor_api import ask_core
from kinfolk.frontends.web.gate import Handler, PageGate, require_own_origin

SUPERVISOR_ADDRESS = "172.30.32.2"
TRUSTED_FOR_S = 30.0
"""How long somebody who is no longer an administrator may go on."""
ASK_AGAIN_S = 2.0
"""For a user who was none."""
_USER = "X-Remote-User-Id"


class IngressGate(PageGate):
    """The Supervisor has checked the login, and says whose it is.

    That it hides the panel from other users is not enough, for their sessions open any app's page.
    """

    prefix = ""
    framed_by = "'self'"

    def __init__(self) -> None:
        self._administrators: set[str] = set()
        self._asked_s = -inf
        self._asking = asyncio.Lock()

    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.remote != SUPERVISOR_ADDRESS:
            raise DeniedError("Open Kinfolk from Home Assistant's sidebar.")
        # Any name may be Home Assistant's, and a proxy in front of it may have changed the Host.
        if request.headers.get("Sec-Fetch-Site") != "same-origin":
            hosts = (request.headers.get(name, "") for name in ("Host", "X-Forwarded-Host"))
            require_own_origin(request, *hosts)
        if not await self._is_administrator(request.headers.get(_USER, "")):
            raise DeniedError("Only Home Assistant's administrators may open Kinfolk.")
        return await handler(request)

    def has_shut_out(self, request: web.Request) -> bool:
        return request.headers[_USER] not in self._administrators

    async def _is_administrator(self, user: str) -> bool:
        async with self._asking:
            lasts_s = TRUSTED_FOR_S if user in self._administrators else ASK_AGAIN_S
            if now_s() - self._asked_s > lasts_s:
                self._administrators = {
                    known["id"]
                    for known in await ask_core({"type": "config/auth/list"})
                    if known["is_owner"]
                    or (known["is_active"] and "system-admin" in known["group_ids"])
                }
                self._asked_s = now_s()
            return user in self._administrators
