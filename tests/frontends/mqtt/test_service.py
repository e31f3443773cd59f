"""The service ends when it is cancelled, whatever the broker is saying at that moment."""

import asyncio
from itertools import count, product
from unittest import mock

import aiomqtt
import paho.mqtt.client as paho
import pytest

from kinfolk.daemon.runner import Runner
from kinfolk.frontends.mqtt import service, session
from tests.support.broker import Broker
from tests.support.whole_home import opened_home, room

ANSWERS = range(20)
"""To connecting, to subscribing, to the first messages, and then to some heartbeats."""


@pytest.fixture
def mqtt(tmp_path, networks, monkeypatch):
    monkeypatch.setattr(session, "HEARTBEAT_S", 0)
    monkeypatch.setattr(session, "LOOK_EVERY_S", 0.001)
    with (
        Broker(tmp_path / "broker") as broker,
        opened_home(tmp_path, room("kitchen") + broker.settings, networks) as opened,
    ):
        yield service.MqttService(Runner(opened.household, opened.control))


async def ends_if_cancelled(mqtt, answer, turns):
    """Cancel the service so many turns of the event loop after that answer has been read."""
    answers, read, loop = count(), paho.Client.loop_read, asyncio.get_running_loop()

    def cancel(turns):
        loop.call_soon(cancel, turns - 1) if turns else task.cancel()

    def reading(client):
        result = read(client)
        if next(answers) == answer:
            cancel(turns)
        return result

    with mock.patch.object(paho.Client, "loop_read", reading):
        await asyncio.wait([task := asyncio.create_task(mqtt.run())], timeout=20)
    return task.cancelled()


def test_it_ends_though_the_cancellation_comes_with_an_answer(mqtt):
    async def sweep():
        for answer, turns in product(ANSWERS, range(4)):
            assert await ends_if_cancelled(mqtt, answer, turns), (answer, turns)

    asyncio.run(sweep())


def test_it_ends_though_taking_leave_of_the_broker_fails(mqtt, monkeypatch):
    leave = aiomqtt.Client.__aexit__

    async def fail(*given):
        await leave(*given)
        monkeypatch.setattr(aiomqtt.Client, "__aexit__", leave)
        raise aiomqtt.MqttError("Operation timed out")

    monkeypatch.setattr(aiomqtt.Client, "__aexit__", fail)
    assert asyncio.run(ends_if_cancelled(mqtt, ANSWERS[-1], turns=0))
