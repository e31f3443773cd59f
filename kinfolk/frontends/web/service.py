"""The page as the daemon itself serves it: through ingress in an app, and to paired devices."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from kinfolk.daemon.health import Component, Fault
from kinfolk.daemon.open_home import OpenHome
from kinfolk.errors import BadInputError, KinfolkError, UnavailableError
from kinfolk.files import MediaFile
from kinfolk.frontends.operation import Right, find_operation
from kinfolk.frontends.web.gate import PageGate
from kinfolk.frontends.web.ingress import IngressGate
from kinfolk.frontends.web.network import NetworkGate
from kinfolk.frontends.web.server import serving
from kinfolk.settings import INGRESS_PORT, PageSettings
from kinfolk.words import NO_CERTIFICATE

log = logging.getLogger(__name__)

RETRY_S = 2.0
RENEW_EVERY_S = 3600.0
"""A certificate is renewed weeks before it runs out."""


class PageService:
    def __init__(self, home: OpenHome, settings: PageSettings, gate: PageGate) -> None:
        self.tried = asyncio.Event()
        """Set once the port is open, or the first attempt has failed."""
        self._home, self._settings, self._gate = home, settings, gate

    @classmethod
    def for_ingress(cls, home: OpenHome) -> "PageService":
        return cls(home, PageSettings(port=INGRESS_PORT), IngressGate())

    @classmethod
    def for_devices(cls, home: OpenHome) -> "PageService":
        settings = home.household.settings.page
        return cls(home, settings, NetworkGate(settings, home.pairings))

    async def run(self) -> None:
        """Keep trying: at boot, the machine may not have its address or its certificate yet."""
        health = self._home.require_runner().health
        while True:
            try:
                await self._serve()
            except KinfolkError as error:
                health.report(Fault(Component.PAGE, None, error.plain, error.terminal_hint))
                if not self.tried.is_set():
                    log.warning("%s Kinfolk keeps trying.", error)
                self.tried.set()
                await asyncio.sleep(RETRY_S)

    async def _serve(self) -> None:
        settings, gate, tls = self._settings, self._gate, certified(self._settings)
        with listen(settings) as listener:
            async with serving(self._call, gate, listener, tls):
                self._home.require_runner().health.clear(Component.PAGE)
                if settings.network:
                    where = f"Paired devices can open the page on port {settings.port}."
                    log.info("%s", where if tls else f"{where} {NO_CERTIFICATE}")
                self.tried.set()
                while True:
                    await asyncio.sleep(RENEW_EVERY_S)
                    with suppress(BadInputError):  # Half renewed. The old one still serves.
                        if tls and certified(settings):
                            _load(tls, settings)

    def _call(
        self, name: str, arguments: Mapping[str, Any], files: Iterable[MediaFile] | None
    ) -> Any:
        return find_operation(name).call(self._home, Right.MANAGE, arguments, files or ())


def certified(settings: PageSettings) -> ssl.SSLContext | None:
    if settings.cert_file is None:
        return None
    _load(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), settings)
    return context


def _load(context: ssl.SSLContext, settings: PageSettings) -> None:
    try:
        # With no password given, OpenSSL would ask the terminal for one.
        context.load_cert_chain(settings.cert_file or "", settings.key_file, password="")
    except OSError as error:
        unfit = isinstance(error, ssl.SSLError)
        cause = "they are not a PEM certificate and its key, with no password" if unfit else ""
        raise BadInputError(
            f"The page's cert_file and key_file cannot be used: {cause or error.strerror}."
        ) from error


def listen(settings: PageSettings, any_port: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        address = settings.host, 0 if any_port else settings.port
        return socket.create_server(address, family=family, dualstack_ipv6=settings.host == "::")
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise UnavailableError(
            f"The page cannot listen on {settings.host}, port {settings.port}: {cause}.",
            "Choose another host or port under [page] in config.toml.",
        ) from error
