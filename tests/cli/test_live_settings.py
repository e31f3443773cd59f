"""Settings that change while the real daemon runs."""

import subprocess

import pytest

from kinfolk.errors import RefusedError
from tests.support import samples
from tests.support.broker import Broker
from tests.support.bus import Bus
from tests.support.clients import lines_of, read
from tests.support.looping import camera_on
from tests.support.sensors import capturing_children
from tests.support.servers import accepts, free_port, wait_for

NO_BUS = '[dbus]\nbus = "none"\n'


def room(name, camera):
    return f'[[rooms]]\nname = "{name}"\ncamera = "{camera.url}"\n'


def here(kinfolk):
    return sorted((entry["room"], entry["person"]) for entry in kinfolk.call("presence.who"))


def states(kinfolk):
    return [sensor["state"] for sensor in kinfolk.call("presence.status")["sensors"]]


def problems(kinfolk):
    return [problem["text"] for problem in kinfolk.call("presence.status")["problems"]]


def test_rooms_come_and_go_and_a_bad_edit_changes_nothing(enrolled):
    enrolled.configure(f"rooms = []\n{NO_BUS}")
    with camera_on("Ada") as ada, camera_on("Ben") as ben, enrolled.daemon() as daemon:
        enrolled.call("settings.change", room={"name": "hall", "camera": ada.url})
        wait_for(lambda: here(enrolled) == [("hall", "Ada")], "Ada")

        good = enrolled.home.settings_file.read_text()
        enrolled.configure(good.replace("camera", "camra"))
        assert "nearest is rooms.camera" in wait_for(lambda: problems(enrolled), "the cause")[0]
        assert here(enrolled) == [("hall", "Ada")]

        enrolled.configure(good + room("den", ben))
        wait_for(lambda: here(enrolled) == [("den", "Ben"), ("hall", "Ada")], "Ben")
        assert problems(enrolled) == []

        enrolled.call("settings.change", remove_room="hall")
        assert here(enrolled) == [("den", "Ben")]
        assert len(capturing_children(daemon.pid)) == 1
        assert daemon.poll() is None


@pytest.mark.slow
def test_a_stay_outlasts_changes_that_leave_its_sensors_alone(enrolled):
    with camera_on("Ada") as ada:
        enrolled.configure(NO_BUS + room("hall", ada))
        with enrolled.daemon():
            wait_for(lambda: here(enrolled), "Ada")
            follower = enrolled.spawn("who", "--follow", "--json", stdout=subprocess.PIPE)
            with lines_of(follower) as events:
                wait_for(lambda: events, "the present state")
                enrolled.call("settings.change", room={"name": "den"}, learning={"enabled": False})
                enrolled.call("settings.change", room={"was": "hall", "leave_after_s": 1})
                assert enrolled.call("presence.status")["learning"] is False
                enrolled.home.settings_file.unlink()
                assert "missing or empty" in wait_for(lambda: problems(enrolled), "the cause")[0]
                assert [event["event"] for event in events] == ["present"]

                text = NO_BUS + room("hall", ada)
                enrolled.configure(text + "leave_after_s = 1\nignore = [[0, 0, 1, 1]]\n")
                wait_for(lambda: not here(enrolled), "the region to be ignored", within_s=25)
                enrolled.configure(text.replace("hall", "porch"))
                wait_for(lambda: here(enrolled) == [("porch", "Ada")], "the new name")


@pytest.mark.slow
def test_a_room_that_is_added_in_a_pause_stays_closed(enrolled):
    enrolled.configure(f"rooms = []\n{NO_BUS}")
    with camera_on("Ada") as ada, enrolled.daemon() as daemon:
        enrolled("pause")
        enrolled.call("settings.change", room={"name": "hall", "camera": ada.url})
        assert states(enrolled) == ["paused"]
        assert not capturing_children(daemon.pid)
        enrolled("resume")
        wait_for(lambda: here(enrolled) == [("hall", "Ada")], "Ada")


@pytest.mark.slow
def test_the_broker_the_bus_and_the_ports_follow(enrolled, tmp_path):
    def shown():
        return "".join(text for topic, text in broker.retained().items() if "config" in topic)

    ports = free_port(), free_port()
    enrolled.configure(f"rooms = []\n{NO_BUS}")
    with Broker(tmp_path / "broker") as broker, Bus() as bus:
        enrolled.env |= bus.env
        with enrolled.daemon():
            enrolled.call("settings.change", mqtt={"host": "127.0.0.1", "port": free_port()})
            assert wait_for(lambda: problems(enrolled), "the broker to fail")
            enrolled.call("settings.change", mqtt={"port": broker.port}, room={"name": "attic"})
            wait_for(lambda: "attic" in shown(), "the entities")
            assert problems(enrolled) == []

            wyoming = {"recogniser": f"tcp://127.0.0.1:{free_port()}"}
            for port in ports:
                change = {"was": "attic", "wyoming_port": port}
                enrolled.call("settings.change", room=change, wyoming=wyoming)
                assert [accepts(other) for other in ports] == [other == port for other in ports]
            enrolled.call("settings.change", remove_room="attic", wyoming={"recogniser": None})
            wait_for(lambda: shown() and "attic" not in shown(), "the entities to go")
            assert (accepts(ports[1]), problems(enrolled)) == (False, [])

            enrolled.configure("rooms = []\n")
            wait_for(lambda: "session bus" in enrolled.log.read_text(), "the bus")
            assert read(bus, "Present") == []
            assert "offline" in broker.retained().values()


@pytest.mark.slow
def test_a_sensor_from_the_command_line_holds_until_its_room_is_given_another(enrolled, models):
    enrolled.configure(NO_BUS)
    with (
        camera_on("Ada") as ada,
        camera_on("Ben") as ben,
        enrolled.daemon("--camera", ada.url, "--microphone", "none"),
    ):
        shown = enrolled.call("settings.change", learning={"enabled": False})
        assert (shown["default_room"], shown["rooms"][0]["microphone"]) == (True, None)
        wait_for(lambda: here(enrolled) == [("home", "Ada")], "Ada")
        enrolled.call("settings.change", room={"was": "home", "name": "hall"})
        assert ada.url not in enrolled.home.settings_file.read_text()
        wait_for(lambda: here(enrolled) == [("hall", "Ada")], "the new name")
        with pytest.raises(RefusedError, match="started with --microphone"):
            enrolled.call("settings.change", room={"was": "hall", "microphone": "default"})
        shown = enrolled.call("settings.change", room={"was": "hall", "camera": ben.url})
        assert (shown["default_room"], shown["rooms"][0]["microphone"]) == (False, None)
        wait_for(lambda: here(enrolled) == [("hall", "Ben")], "Ben")

        text = enrolled.home.settings_file.read_text()
        enrolled.configure(f'{text}[models]\nfolder = "{models}"\n')
        wait_for(lambda: enrolled.log.read_text().count("is running") == 2, "a fresh start")
        wait_for(lambda: here(enrolled) == [("hall", "Ben")], "Ben again")
        assert enrolled.call("settings.show")["rooms"][0]["microphone"] is None


@pytest.mark.slow
def test_other_models_are_tried_first_and_then_taken_up(enrolled, models):
    with camera_on("Ada") as ada:
        enrolled.configure(text := NO_BUS + room("hall", ada))
        with enrolled.daemon() as daemon:
            enrolled.configure(f'{text}[models]\nface = "missing.onnx"\n')
            assert "missing.onnx" in wait_for(lambda: problems(enrolled), "the cause")[0]
            wait_for(lambda: here(enrolled) == [("hall", "Ada")], "Ada")

            enrolled.configure(f'{text}[models]\nfolder = "{models}"\n')
            wait_for(lambda: enrolled.log.read_text().count("is running") == 2, "a fresh start")
            wait_for(lambda: here(enrolled) == [("hall", "Ada")], "Ada again")
            assert (daemon.poll(), problems(enrolled)) == (None, [])


@pytest.mark.slow
def test_a_sitting_ends_and_closes_the_camera_when_its_room_goes(enrolled):
    with camera_on("Ben") as ben:
        enrolled.configure(NO_BUS + room("hall", ben))
        with enrolled.daemon() as daemon:
            before = enrolled.json("samples")
            sitting = enrolled.spawn("enroll", "Ben", stderr=subprocess.PIPE)
            wait_for(
                lambda: states(enrolled) == ["lent"] and capturing_children(daemon.pid),
                "the sitting",
            )
            enrolled.call("settings.change", remove_room="hall")
            assert not capturing_children(daemon.pid)
            assert "the settings of hall were changed" in str(sitting.communicate(timeout=30)[1])
            assert enrolled.json("samples") == before


@pytest.mark.slow
def test_identify_needs_none_of_the_daemons_secrets(enrolled):
    enrolled.configure(f'{NO_BUS}[[rooms]]\nname = "hall"\ncamera = {{ env = "HALL" }}\n')
    enrolled.env["HALL"] = "none"
    with enrolled.daemon():
        del enrolled.env["HALL"]
        assert "Ada" in enrolled("identify", samples.video("Ada")).out
