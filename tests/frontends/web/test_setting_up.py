"""The first visit, and Settings."""

import tomllib
from unittest import mock

import pytest

from tests.support.broker import Broker
from tests.support.pulse import Pulse
from tests.support.rtsp import BALL, Rtsp
from tests.support.servers import accepts, free_port, wait_for
from tests.support.whole_home import room

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("screen", ["phone"])]

PASSWORD = "p@ss/w#rd %1+"


def filed(kinfolk):
    return tomllib.loads(kinfolk.home.settings_file.read_text())


@pytest.fixture
def empty(ui):
    ui[0].home.store_file.unlink()
    return ui


def test_a_first_visit_adds_a_camera_once_it_has_been_tried(browser, empty):
    kinfolk, url = empty
    kinfolk.configure("# Mine.\n")
    with kinfolk.daemon(), Rtsp(BALL, PASSWORD) as camera:
        browser.open(url)
        browser.click("Add a room")
        address = camera.url.rpartition("@")[2]
        browser.fill(name="Hall", camera_address=address, camera_user="admin", camera_password="no")
        browser.click("Try the camera")
        browser.find("[role=alert]", "login was refused")
        browser.fill(camera_password=PASSWORD)
        browser.click("Try the camera")
        browser.sees("320 × 240")
        browser.sees("has no sound")
        browser.click("Turn the picture")
        wait_for(lambda: browser.find("canvas").get_property("width") == 240)
        assert browser.unnamed_controls() == []
        browser.click("Save the room")
        browser.find("label", "In Hall")
        assert filed(kinfolk)["rooms"] == [{"name": "Hall", "camera": camera.url, "rotate": 90}]
        assert "# Mine." in kinfolk.home.settings_file.read_text()
        browser.click("Now")
        browser.sees("Hall is set up")
        browser.find(".sensors li", "Camera working")


def test_a_first_visit_tells_of_a_bad_edit_and_of_a_broker_where_it_is_set(browser, empty):
    kinfolk, url = empty
    kinfolk.configure("rooms = []\n")
    with kinfolk.daemon():
        browser.open(f"{url}#settings")
        browser.click("Change MQTT broker")
        browser.fill(host="127.0.0.1", port=free_port())
        browser.click("Save", "[type=submit]")
        browser.find(".setting .notice", "Connection refused")
        browser.click("Now")
        kinfolk.configure("rooms = [\n")
        browser.find(".notice", "goes on with the settings from before")
        assert browser.all(".welcome")


def test_a_field_that_is_lacking_is_pointed_at_even_if_it_is_folded_away(browser, ui):
    browser.open(f"{ui[1]}#room")
    browser.fill(name="Study")
    browser.click("No camera")
    browser.click("It has a voice satellite")
    browser.click("satellite and more", "summary")
    browser.click("Save the room")
    assert browser.focused.get_dom_attribute("name") == "recogniser"


def test_a_default_room_that_works_need_not_be_added(browser, empty):
    kinfolk, url = empty
    with Rtsp() as camera, kinfolk.daemon("--camera", camera.url):
        browser.open(url)
        browser.find(".sensors li", "Camera working")
        assert "Enroll a person" in browser.text(".welcome .primary")


def test_a_microphone_of_the_machine_is_offered_and_a_default_room_that_works_stays(browser, ui):
    kinfolk, url = ui
    with (
        Pulse() as pulse,
        Rtsp() as camera,
        mock.patch.dict(kinfolk.env, pulse.env),
        kinfolk.daemon("--camera", "none"),
    ):
        browser.open(url)
        browser.find(".sensors li", "Microphone working")
        browser.click("Change home")
        browser.click("Try the microphone")
        browser.sees("pure silence")
        browser.click("Settings")
        browser.click("Add a room")
        browser.click("No camera")
        assert browser.find("label", "On Kinfolk’s machine").is_displayed()
        browser.click("A network camera")
        browser.fill(name="Hall", camera_address=camera.url)
        browser.click("Try the camera")
        browser.click("Save the room")
        browser.find(".rows", "Hall")
        assert [room["name"] for room in filed(kinfolk)["rooms"]] == ["home", "Hall"]
        assert filed(kinfolk)["rooms"][1]["microphone"] == camera.url


def test_a_room_is_changed_and_removed_and_its_password_stays_behind(browser, ui):
    kinfolk, url = ui
    port = free_port()
    with Rtsp(password="s3cret") as camera:
        kinfolk.configure(room("Hall", camera=camera.url, microphone=camera.url))
        with kinfolk.daemon():
            browser.open(f"{url}#settings")
            browser.click("Hall")
            browser.click("Try the camera")
            browser.sees("It has sound")
            browser.fill(name="<i>Porch")
            browser.sees("Home Assistant gets new entities")
            browser.click("It has a voice satellite")
            browser.fill(wyoming_port=port, recogniser="nonsense")
            browser.click("Save the room")
            browser.find("[role=alert]", "tcp://HOST:PORT")
            browser.fill(recogniser=f"tcp://127.0.0.1:{free_port()}")
            assert "s3cret" not in browser.driver.page_source + str(kinfolk.call("overview.now"))
            browser.click("Save the room")
            browser.sees(f"on port {port}")
            sensors = {"camera": camera.url, "microphone": camera.url}
            assert filed(kinfolk)["rooms"] == [{"name": "<i>Porch", "wyoming_port": port} | sensors]
            wait_for(lambda: accepts(port))

            browser.click("Change Voice commands")
            browser.click("Put the name in front")
            browser.click("Save", "[type=submit]")
            wait_for(lambda: filed(kinfolk)["wyoming"].get("prefix") and not browser.all("dialog"))
            browser.click("<i>Porch", ".rows a")
            browser.click("Remove")
            browser.click("Remove", "[type=submit]")
            browser.sees("There is no room yet")
            assert not accepts(port)
            browser.click("Now")
            browser.find(".empty", "There is no room yet")


def test_the_broker_and_learning_are_set_and_an_edit_of_the_file_shows(browser, ui, tmp_path):
    kinfolk, url = ui
    kinfolk.configure("rooms = []\n")
    with kinfolk.daemon(), Broker(tmp_path / "broker") as broker:
        login = tomllib.loads(broker.settings)["mqtt"]
        browser.open(f"{url}#settings")
        browser.click("Change MQTT broker")
        browser.fill(**login)
        assert browser.unnamed_controls() == []
        browser.click("Save", "[type=submit]")
        browser.sees("who is here through")
        browser.click("Change MQTT broker")
        assert browser.find("[name=password]").get_property("value") == ""
        browser.click("picture")
        browser.click("Save", "[type=submit]")
        wait_for(lambda: not browser.all("dialog"))
        assert filed(kinfolk)["mqtt"] == login | {"stranger_picture": True}
        browser.click("Turn off learning")
        browser.sees("Learning is off")
        assert not kinfolk.call("presence.status")["learning"]
        kinfolk.configure(room("Attic"))
        browser.find(".rows", "Attic")
        browser.find("button", "Turn off learning")
