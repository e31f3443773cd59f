"""Stays connected to the broker, and says once when it goes and once when it returns."""

import asyncio
import logging
import socket
import ssl
from contextlib import suppress

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from kinfolk.daemon.household import Household
from kinfolk.daemon.live import Live
from kinfolk.daemon.news import News
from kinfolk.errors import BadInputError
from kinfolk.frontends.mqtt.device import Device
from kinfolk.frontends.mqtt.session import OFFLINE, Session, heed_cancellation
from kinfolk.frontends.threads import in_thread
from kinfolk.settings import Mqtt

log = logging.getLogger(__name__)

FIRST_RETRY_S, LAST_RETRY_S = 0.5, 5.0
KEEPALIVE_S = 15
ANSWER_WITHIN_S = 10.0
FAREWELL_S = 0.2
MAX_PACKET_BYTES = 16_384
"""The broker drops what is larger. Kinfolk reads no more than a word of any message."""
MAX_UNREAD = 1000

# The libraries log each failed attempt, and the service has one line for them all.
_UNHEARD = logging.Logger("unheard", logging.CRITICAL)


class MqttService:
    def __init__(self, household: Household, live: Live) -> None:
        self.tried = asyncio.Event()
        """Set once the broker has the entities, or the first attempt has failed."""
        self._household, self._live = household, live
        self._settings = household.settings.mqtt
        self._tls = _tls_context(self._settings) if self._settings.uses_tls else None
        self._where = "{}, port {}".format(*self._settings.address)
        self._session: Session | None = None
        self._available: bool | None = None

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        with self._household.news.listening(lambda n: loop.call_soon_threadsafe(self._tell, n)):
            wait_s = FIRST_RETRY_S
            while True:
                began_s = loop.time()
                try:
                    # Before Python 3.13, a TaskGroup that fails leaves its task as if cancelled.
                    await asyncio.create_task(self._connect())
                except Exception as error:
                    heed_cancellation()
                    if self._available is not False:
                        log.warning(
                            "The MQTT broker at %s is unavailable (%s). Everything else works, "
                            "and Kinfolk keeps trying.",
                            self._where,
                            _cause(error),
                        )
                    self._available = False
                    self.tried.set()
                lasted = loop.time() - began_s > LAST_RETRY_S
                wait_s = FIRST_RETRY_S if lasted else min(2 * wait_s, LAST_RETRY_S)
                await asyncio.sleep(wait_s)

    async def delivered(self) -> None:
        """Return once the broker has the commands' speakers, or at once if it is away."""
        if self._session:
            await self._session.delivered()

    def _tell(self, news: News) -> None:
        """Events are not kept for a broker that is away: a late greeting is worse than none."""
        if self._session:
            self._session.tell(news)

    async def _connect(self) -> None:
        device = await in_thread(lambda: Device(self._household.store, self._settings))
        async with self._client(device) as client:
            self._session = Session(client, device, self._household, self._live)
            try:
                await self._session.open()
                log.info("Connected to the MQTT broker at %s.", self._where)
                self._available = True
                self.tried.set()
                await self._session.run()
            finally:
                self._session = None
                # A broker publishes the will only of a client that does not take its leave.
                with suppress(aiomqtt.MqttError):
                    await client.publish(
                        device.status_topic, OFFLINE, retain=True, timeout=FAREWELL_S
                    )

    def _client(self, device: Device) -> aiomqtt.Client:
        settings = self._settings
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_PACKET_BYTES
        return aiomqtt.Client(
            *settings.address,
            username=settings.username,
            password=settings.password.get_secret_value() if settings.password else None,
            identifier=device.id,
            protocol=aiomqtt.ProtocolVersion.V5,
            properties=limits,
            will=aiomqtt.Will(device.status_topic, OFFLINE, qos=1, retain=True),
            keepalive=KEEPALIVE_S,
            timeout=ANSWER_WITHIN_S,
            tls_context=self._tls,
            max_queued_incoming_messages=MAX_UNREAD,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_UNHEARD,
        )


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


def _cause(error: Exception) -> str:
    if "Not authorized" in str(error) or "Bad user name" in str(error):
        return "it refused the login: check username and password in [mqtt]"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted for that host: check host and ca_file in [mqtt]"
    if "timed out" in str(error):
        return "it does not answer: check host, port and tls in [mqtt]"
    if "Disconnected" in str(error) or "Could not publish" in str(error):
        return "the connection ended"
    return str(error) or type(error).__name__
