"""Announces the proxies' ports by zeroconf, so that Home Assistant offers to add them."""

import asyncio
import ipaddress
import logging
import re
import socket
from collections.abc import Mapping

from zeroconf import Error as ZeroconfError
from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

from kinfolk.frontends.threads import in_thread

log = logging.getLogger(__name__)

SERVICE_TYPE = "_wyoming._tcp.local."
LOOK_EVERY_S = 10.0
"""For a new address, or a port that has opened late."""
_MDNS_GROUP = "224.0.0.251", 5353


class MdnsAnnouncer:
    def __init__(self, host: str, ports: Mapping[int, asyncio.Event]) -> None:
        self.tried = asyncio.Event()
        self._host, self._ports = host, ports
        # Home Assistant knows a port again by its name, so that must last. It holds no room's.
        self._name = "kinfolk-" + re.sub(r"[^A-Za-z0-9]+", "-", socket.gethostname())[:40]

    async def run(self) -> None:
        self.tried.set()
        warned = False
        while True:
            try:
                await self._announce_until_changed()
            except (OSError, ZeroconfError) as error:
                if not warned:
                    log.warning(
                        "The speech-to-text ports cannot be announced (%s). Kinfolk keeps trying, "
                        "and they can be added to Home Assistant by hand.",
                        getattr(error, "strerror", None) or repr(error),
                    )
                warned = True
                await asyncio.sleep(LOOK_EVERY_S)

    async def _announce_until_changed(self) -> None:
        address, ports = offered = await self._offered()
        # Closing it says goodbye for each service.
        async with AsyncZeroconf(interfaces=[address]) as zeroconf:
            for port in ports:
                service = AsyncServiceInfo(
                    SERVICE_TYPE,
                    f"{self._name}-{port}.{SERVICE_TYPE}",
                    port,
                    parsed_addresses=[address],
                    server=f"{self._name}.local.",
                )
                await zeroconf.async_register_service(service, allow_name_change=True)
            while offered == await self._offered():
                await asyncio.sleep(LOOK_EVERY_S)

    async def _offered(self) -> tuple[str, list[int]]:
        address = await in_thread(lambda: _address_of(self._host))
        return address, [port for port, listening in self._ports.items() if listening.is_set()]


def _address_of(host: str) -> str:
    """For all addresses, take that of the main network, and so not a container's bridge."""
    address = socket.gethostbyname(host)
    if not ipaddress.ip_address(address).is_unspecified:
        return address
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(_MDNS_GROUP)  # This only looks up the route.
        return str(probe.getsockname()[0])
