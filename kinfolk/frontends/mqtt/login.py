"""Logging in to the broker, and saying why that failed."""

import logging
import re
import secrets
import socket
import ssl
from collections.abc import Iterable

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from kinfolk.daemon.health import Component, Fault
from kinfolk.errors import BadInputError, UnavailableError
from kinfolk.frontends import supervisor_api
from kinfolk.frontends.mqtt.client import BrokerClient
from kinfolk.frontends.supervisor_api import SupervisorRefusalError
from kinfolk.settings import Mqtt

KEEPALIVE_S = 15
MAX_PACKET_BYTES = 65_536
"""The broker drops what is larger. A snapshot on a mistaken topic fits, and so can be reported."""
MAX_UNREAD = 1000
_NO_BROKER = (
    "Home Assistant has no MQTT broker yet, so it shows no entities from Kinfolk. "
    "Install and start the Mosquitto broker app, and Kinfolk finds it by itself."
)

# The libraries log each failed attempt, and the service has one line for them all.
_UNHEARD = logging.Logger("unheard", logging.CRITICAL)


class Login:
    def __init__(self, settings: Mqtt) -> None:
        self._asks_supervisor = settings.asks_supervisor
        self._take(settings)

    async def renew(self) -> None:
        """Come before each attempt: a broker's app may be installed late, or change its login."""
        if not self._asks_supervisor:
            return
        try:
            given = await supervisor_api.ask("GET", "/services/mqtt")
        except SupervisorRefusalError as error:
            raise UnavailableError(_NO_BROKER) if "not enabled" in error.reason else error from None
        login = {key: given.get(key) for key in ("host", "port", "username", "password")}
        self._take(Mqtt(**dict(self._settings) | login | {"tls": given.get("ssl", False)}))

    def _take(self, settings: Mqtt) -> None:
        self.where = settings.where
        self._settings = settings
        self._tls = _tls_context(settings) if settings.uses_tls else None

    def client(
        self, identifier: str, within_s: float, will: aiomqtt.Will | None = None
    ) -> BrokerClient:
        settings = self._settings
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_PACKET_BYTES
        return BrokerClient(
            *settings.address,
            username=settings.username,
            password=settings.password.get_secret_value() if settings.password else None,
            identifier=identifier,
            protocol=aiomqtt.ProtocolVersion.V5,
            properties=limits,
            will=will,
            keepalive=KEEPALIVE_S,
            timeout=within_s,
            tls_context=self._tls,
            max_queued_incoming_messages=MAX_UNREAD,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_UNHEARD,
        )

    async def try_once(
        self, within_s: float, read: Iterable[str], written: Iterable[str]
    ) -> Fault | None:
        """Log in, try these topics with empty messages that are not retained, and log out."""
        try:
            await self.renew()
            async with self.client(f"kinfolk_doctor_{secrets.token_hex(4)}", within_s) as client:
                for topic in read:
                    await client.listen_to(topic)
                for topic in written:
                    await client.send(topic, "", retain=False)
                return self.refusal(client)
        except (aiomqtt.MqttError, UnicodeError, UnavailableError) as error:
            return self.fault(error)

    def refusal(self, client: BrokerClient) -> Fault | None:
        if not client.refusals:
            return None
        what, why = next(iter(client.refusals.items()))
        text = f"The MQTT broker at {self.where} does not let Kinfolk {what} ({why})."
        prefix = self._settings.discovery_prefix
        cure = (
            f"In its access list, let this user read and write kinfolk/# and {prefix}/#, "
            "and read each room's occupancy_topic."
        )
        return Fault(Component.BROKER, None, text, cure)

    def fault(self, error: Exception) -> Fault:
        if isinstance(error, UnavailableError):
            return Fault(Component.BROKER, None, error.plain)
        cause, cure = _explained(str(error) or type(error).__name__)
        text = f"The MQTT broker at {self.where} is unavailable ({cause})."
        if self._asks_supervisor:
            return Fault(Component.BROKER, None, text, "Check that the broker's app is running.")
        return Fault(Component.BROKER, None, text, f"Check {cure} in [mqtt].")


def _explained(said: str) -> tuple[str, str]:
    if "Not authorized" in said or "Bad user name" in said:
        return "it refused the login", "username and password"
    if "CERTIFICATE_VERIFY_FAILED" in said:
        return "its certificate is not trusted for that host", "host and ca_file"
    cure = "that it is running, and check host, port and tls"
    if "timed out" in said:
        return "it does not answer", cure
    if "Disconnected" in said or "Could not publish" in said:
        return "the connection ended", cure
    return re.sub(r"^\[Errno -?\d+\] ", "", said), cure


def _tls_context(settings: Mqtt) -> ssl.SSLContext:
    named = f"ca_file {settings.ca_file}"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        named = f"cert_file {settings.cert_file} or its key_file"
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        cause = "it is not plain PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise BadInputError(f"[mqtt] {named} cannot be used: {cause}.") from error
    return context
