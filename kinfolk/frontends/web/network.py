"""The page on the home's network: the way in for paired devices."""

import ipaddress
import socket
import time
from contextlib import suppress
from pathlib import Path

from aiohttp import web

from kinfolk.clock import now_s
from kinfolk.daemon.pairing import PairedDevice, Pairings
from kinfolk.errors import BadInputError, DeniedError, RefusedError, StoreError
from kinfolk.frontends.bodies import read_arguments
from kinfolk.frontends.rate import RateLimit
from kinfolk.frontends.threads import in_thread
from kinfolk.frontends.web.gate import (
    TOKEN,
    Handler,
    PageGate,
    first_segment,
    host_name,
    require_own_origin,
)
from kinfolk.settings import PageSettings

TRIES_AT_ONCE, TRY_EVERY_S = 10, 30
"""For each address. All of them together get five times as many."""
_COOKIE = "kinfolk"
_COOKIE_LASTS_S = 400 * 86_400
"""The most that browsers allow. It begins again at each visit."""
_STATIC = Path(__file__).with_name("static")
_PUBLIC = {
    "/": "pair.html",
    **{f"/{name}": name for name in ("pair.js", "logo.svg")},
    **{f"/styles/{n}.css": f"styles/{n}.css" for n in ("base", "controls", "blocks", "pair")},
}


class TooManyTriesError(RefusedError):
    http_status = 429


class NetworkGate(PageGate):
    """A device has a path of its own, and a cookie that goes only to that path.

    An address alone is worthless, so it may be bookmarked or seen. And the machine's other
    servers, which would be sent a cookie whatever their port, do not know the path.
    """

    def __init__(self, settings: PageSettings, pairings: Pairings) -> None:
        own = socket.gethostname().lower()
        self._names = {"localhost", own, f"{own}.local", (settings.name or own).lower()}
        self._pairings = pairings
        self._each = RateLimit(1 / TRY_EVERY_S, TRIES_AT_ONCE)
        self._all = RateLimit(5 / TRY_EVERY_S, 5 * TRIES_AT_ONCE)

    def routes(self) -> list[web.RouteDef]:
        public = (web.get(path, self._public) for path in _PUBLIC)
        return [*public, web.post("/pair", self._pair), web.get(TOKEN, self._enter)]

    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._is_own(host_name(request)):
            raise DeniedError(
                "Kinfolk does not answer to this name. Use the machine's address, or give the "
                "name under [page] in config.toml."
            )
        require_own_origin(request, request.headers["Host"])
        if request.match_info.handler in (self._public, self._pair):
            return await handler(request)
        device = self._pairings.holder_of(secret := request.cookies.get(_COOKIE, ""))
        if device is None or f"/{first_segment(request)}/" != _path_of(device):
            if request.headers.get("Accept", "").startswith("text/html"):
                raise web.HTTPSeeOther("/")
            raise DeniedError("This device is not paired any more. Load the page again to pair it.")
        if self._pairings.is_use_news(device, today := time.time()):
            with suppress(StoreError):
                await in_thread(lambda: self._pairings.note_use(device, today))
        response = await handler(request)
        if request.path == _path_of(device):
            _give_cookie(request, response, device, secret)
        return response

    def has_shut_out(self, request: web.Request) -> bool:
        return self._pairings.holder_of(request.cookies[_COOKIE]) is None

    def _is_own(self, name: str) -> bool:
        """Another site can point a name of its own at this machine, but not an address."""
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name))
        return name in self._names

    async def _public(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(_STATIC / _PUBLIC[request.path])

    async def _enter(self, request: web.Request) -> web.Response:
        raise web.HTTPSeeOther("/")

    async def _pair(self, request: web.Request) -> web.Response:
        try:
            self._each.admit(request.remote, now_s())
            self._all.admit(None, now_s())
        except RefusedError:
            raise TooManyTriesError("Too many tries. Wait a minute, then try again.") from None
        match await read_arguments(request.content.readany):
            case {"code": str(code), "name": str(name)}:
                device, secret = await in_thread(
                    lambda: self._pairings.pair(code, name, now_s(), time.time())
                )
            case _:
                raise BadInputError("Pairing takes a code and the device's name.")
        response = web.json_response({"path": _path_of(device)})
        _give_cookie(request, response, device, secret)
        return response


def _path_of(device: PairedDevice) -> str:
    return f"/{device.digest[:32]}/"


def _give_cookie(
    request: web.Request, response: web.StreamResponse, device: PairedDevice, secret: str
) -> None:
    response.set_cookie(
        _COOKIE,
        secret,
        path=_path_of(device),
        max_age=_COOKIE_LASTS_S,
        httponly=True,
        samesite="Lax",  # A link in a notification must open the page.
        secure=request.secure or request.headers.get("Origin", "").startswith("https:") or None,
    )
