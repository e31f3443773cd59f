"""The daemon as an app, between a stand-in for the Supervisor and a real Home Assistant."""

import pytest

from tests.support.broker import Broker
from tests.support.home_assistant import HomeAssistant, install
from tests.support.ingress import SUPERVISOR
from tests.support.own_network import own_network, route_multicast, with_hosts
from tests.support.satellite import Recogniser
from tests.support.servers import wait_for
from tests.support.supervisor import TOKEN, Supervisor

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

HOST = "localhost"


@pytest.fixture
def app(kinfolk, tmp_path):
    install()
    kinfolk.env |= {"SUPERVISOR_TOKEN": TOKEN, "KINFOLK_CONTAINER": "1"}
    named = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', HOST, *kinfolk.command]
    kinfolk.command = with_hosts(named, tmp_path, supervisor=SUPERVISOR)
    with own_network(SUPERVISOR):
        route_multicast(SUPERVISOR)
        yield kinfolk


def daemon(app):
    return app.daemon("--bus", "none")  # With no words, the test's own settings would be added.


def test_a_broker_is_found_when_it_comes_and_when_its_login_changes(app, tmp_path):
    def broker_is():
        [found] = (c for c in app.call("checkup.components") if c["component"] == "broker")
        return found["detail"]

    with daemon(app):
        assert broker_is() == "Home Assistant does not answer."
        with Supervisor((SUPERVISOR, 80)) as supervisor:
            wait_for(lambda: "Install and start the Mosquitto" in broker_is(), "the advice")
            for password in ("f1rst", "sec0nd"):
                with Broker(tmp_path / password, password) as broker, broker.watch() as watcher:
                    supervisor.offer(broker)
                    watcher.until_status("online")
                    wait_for(lambda: "connected to Home Assistant's" in broker_is(), "the news")
                wait_for(lambda: "the broker's app is running" in broker_is(), "the advice")
                assert password not in app.log.read_text() + app.home.settings_file.read_text()


def test_one_port_stays_announced_for_as_long_as_the_settings_have_it(app, tmp_path):
    def announced():
        return [message["config"]["uri"] for message in supervisor.announced.values()]

    def until(*ports):
        wait_for(lambda: announced() == [f"tcp://{HOST}:{port}" for port in ports], f"{ports}")

    def told(port, times):
        wait_for(lambda: app.log.read_text().count(f"text on port {port}.") == times, "the log")

    with Supervisor((SUPERVISOR, 80)) as supervisor, Recogniser() as recogniser:
        wyoming = {"recogniser": recogniser.settings.split('"')[1]}
        with daemon(app):
            app.call("settings.change", room={"name": "hall"})
            app.call(
                "settings.change", room={"name": "kitchen", "wyoming_port": 10301}, wyoming=wyoming
            )
            told(10301, 1)
            [(uuid, message)] = supervisor.announced.items()
            with HomeAssistant(tmp_path / "home-assistant") as ha:
                entry = ha("discover", uuid, message["service"], message["config"])
                assert entry == {"host": HOST, "port": 10301}
                ha.until("stt.parrot_kinfolk_kitchen", "unknown")
            app.call("settings.change", room={"was": "hall", "wyoming_port": 10302})
            told(10301, 2)
            assert f"by hand for the host {HOST}, port 10302" in app.log.read_text()
        with daemon(app):
            told(10301, 3)
            assert supervisor.withdrawals == 0
            app.call("settings.change", remove_room="kitchen")
            told(10302, 1)
            until(10302)
            assert supervisor.withdrawals == 1
        app.configure("rooms = []")
        with daemon(app):
            until()


def test_the_blueprints_are_given_once_and_the_real_core_takes_them(app, tmp_path):
    with daemon(app), Supervisor((SUPERVISOR, 80)) as supervisor:
        wait_for(lambda: "has Kinfolk's blueprints" in app.log.read_text(), "the blueprints")
    with HomeAssistant(tmp_path / "home-assistant") as ha:
        for command in supervisor.blueprints * 2:  # The second time, as in an upgrade.
            assert ha("websocket", command)["success"]
        listed = ha("websocket", {"id": 1, "type": "blueprint/list", "domain": "automation"})
    names = "greeting", "lights", "music", "stranger"
    for name in names:
        assert listed["result"][f"kinfolk/{name}.yaml"]["metadata"]["name"].startswith("Kinfolk")
    with (
        Supervisor((SUPERVISOR, 80)) as supervisor,
        daemon(app),
        Broker(tmp_path / "broker") as broker,
        broker.watch() as watcher,
    ):
        supervisor.offer(broker)
        watcher.until_status("online")
        assert supervisor.blueprints == []
