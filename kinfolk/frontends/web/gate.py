"""What each way in to the page has: a gate that every request must pass."""

from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from aiohttp import web

from kinfolk.errors import DeniedError

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
TOKEN = "/{token}"


class PageGate:
    prefix = TOKEN
    """What leads each of the page's paths."""
    framed_by = "'none'"

    def routes(self) -> list[web.RouteDef]:
        """Its own, beside the page's."""
        return []

    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Pass the request on, or raise."""
        raise NotImplementedError

    def has_shut_out(self, request: web.Request) -> bool:
        """Whether an admitted request's sender has since lost the right. For any thread."""
        return False


def first_segment(request: web.Request) -> str:
    return request.path.removeprefix("/").partition("/")[0]


def require_own_origin(request: web.Request, *hosts: str) -> None:
    """Refuse what another site has a browser send. A proxy in front may have changed the scheme."""
    if (origin := request.headers.get("Origin")) is None:
        return
    if origin.lower() not in (f"{s}://{host}".lower() for s in ("http", "https") for host in hosts):
        raise DeniedError("Only the page itself may ask.")


def host_name(request: web.Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
    except ValueError:
        return ""
