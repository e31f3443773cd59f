"""The page on the network: switching it on, the QR code, a phone, and a certificate."""

import json
import ssl
import subprocess

import cv2
import numpy as np
import pytest

from kinfolk.daemon.pairing import CODE_LASTS_S, MAX_DEVICES, Pairings
from kinfolk.errors import BadInputError, DeniedError, RefusedError, StoreError
from kinfolk.frontends.web.sittings import UNWATCHED_S
from tests.support import samples
from tests.support.page import fetch
from tests.support.servers import accepts, free_port, wait_for
from tests.support.whole_home import room


@pytest.fixture
def pairings(tmp_path):
    return Pairings(tmp_path / "devices.json")


@pytest.fixture
def port(kinfolk):
    port = free_port()
    kinfolk.configure(f'rooms = []\ndbus.bus = "none"\n[page]\nhost = "127.0.0.1"\nport = {port}\n')
    return port


def scanned(text):
    """Read a terminal's QR code as a camera would."""
    rows = [line for line in text.splitlines() if line and set(line) <= set("█▀▄ ")]
    light = [[c in lit for c in row] for row in rows for lit in ("█▀", "█▄")]
    picture = np.kron(np.array(light[:-1], np.uint8) * 255, np.ones((8, 8), np.uint8))
    return cv2.QRCodeDetector().detectAndDecode(picture)[0]


def test_a_code_runs_out_and_a_bad_name_does_not_spend_it(pairings):
    code = pairings.invite(now_s=0)
    with pytest.raises(DeniedError):
        pairings.pair(code, "Phone", CODE_LASTS_S + 1, today=0)
    with pytest.raises(BadInputError):
        pairings.pair(code, "\x1b[2J", CODE_LASTS_S, today=0)
    device, secret = pairings.pair(code, "Phone", CODE_LASTS_S, today=0)
    assert (pairings.holder_of(secret), pairings.holder_of(device.digest)) == (device, None)


def test_devices_outlast_the_daemon_and_their_secrets_are_not_stored(pairings, tmp_path):
    device, secret = pairings.pair(pairings.invite(0), "Zoë’s phone", 0, today=0)
    file = tmp_path / "devices.json"
    assert (secret in file.read_text(), file.stat().st_mode & 0o077) == (False, 0)
    assert Pairings(file).revoke("zoë's PHONE") == device
    pairings.note_use(device, today=9999)
    assert pairings.holder_of(secret) is None
    file.write_text("[{")
    with pytest.raises(StoreError, match="pair again"):
        pairings.holder_of(secret)


def test_too_many_devices_and_a_shared_name_are_refused(pairings):
    for _ in range(MAX_DEVICES):
        pairings.pair(pairings.invite(0), "Phone", 0, today=0)
    with pytest.raises(RefusedError, match="Revoke one first"):
        pairings.invite(0)
    with pytest.raises(RefusedError, match="Several"):
        pairings.revoke("Phone")


def test_with_no_daemon_pairing_switches_nothing_on(kinfolk):
    assert "Only a running Kinfolk" in kinfolk("ui", "--pair", status=1).err
    assert not kinfolk.home.settings_file.exists()


@pytest.mark.slow
@pytest.mark.parametrize("screen", ["phone"])
def test_a_phone_is_paired_by_the_code_and_revoked(enrolled, port, browser):
    with enrolled.daemon():
        assert not accepts(port)
        shown = enrolled("ui", "--pair").out
        assert "no certificate" in shown
        assert "no certificate" in enrolled.log.read_text()
        browser.driver.get(scanned(shown))
        wait_for(browser.all("#open")[0].is_displayed, "the notice that nothing is encrypted")
        assert "pair=" not in browser.driver.current_url
        browser.press("<b>Ada's phone")
        browser.click("Pair", "button")
        browser.click("People")
        browser.sees("Ben")
        assert [device["name"] for device in enrolled.json("devices")] == ["<b>Ada's phone"]

    with enrolled.daemon():
        browser.driver.get("about:blank")
        browser.driver.get(f"http://127.0.0.1:{port}/#people")
        browser.sees("Ben")
        browser.click("Settings")
        browser.sees("no certificate")
        browser.click("Revoke <b>Ada's phone")
        browser.click("Revoke", "button")
        browser.sees("not paired any more")
        assert (browser.all("main section.setting"), enrolled.json("devices")) == ([], [])
        browser.driver.refresh()
        wait_for(lambda: browser.find("form").is_displayed(), "the pairing form")

        enrolled.call("settings.change", page={"network": False})
        assert not accepts(port)


@pytest.mark.slow
@pytest.mark.parametrize("screen", ["phone"])
def test_a_phone_says_that_the_page_is_off_only_if_it_is(kinfolk, port, browser):
    def block(*urls):
        browser.driver.execute_cdp_cmd("Network.enable", {})
        browser.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": urls})

    with kinfolk.daemon():
        browser.driver.get(kinfolk.json("ui", "--pair")[0]["url"])
        browser.fill(device="Phone")
        browser.click("Pair", "button")
        browser.click("Settings")
        browser.click("Turn off paired devices")
        block("*settings.change")
        browser.click("Turn off", "[type=submit]")
        browser.find("[role=alert]", "lost its connection")
        block()
        browser.click("Turn off", "[type=submit]")
        browser.find(".empty", "The page is off the network")
        assert "kinfolk ui --pair" in browser.text("main")
        wait_for(lambda: not accepts(port), "the port to close")
        kinfolk("ui", "--pair")
        browser.find("button", "Turn off paired devices")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["revoked", "turned off"])
def test_a_sitting_ends_when_its_device_is_shut_out(kinfolk, how):
    page = f'[page]\nnetwork = true\nhost = "127.0.0.1"\nport = {(port := free_port())}\n'
    kinfolk.configure(page + room("Hall", camera=samples.photo("Eli")))
    with kinfolk.daemon():
        body = json.dumps({"code": kinfolk.call("devices.invite")["code"], "name": "Phone"})
        answer = fetch(f"http://127.0.0.1:{port}/pair", "POST", body)
        url = f"http://127.0.0.1:{port}{json.loads(answer.body)['path']}sittings"
        login = {"Cookie": answer.headers["Set-Cookie"].partition(";")[0]}
        begun = fetch(url, "POST", json.dumps({"name": "Eli", "room": "Hall"}), **login)
        url += f"/{json.loads(begun.body)['id']}"
        wait_for(lambda: b'"straight": true' in fetch(url, **login).body, "the first pose")
        if how == "revoked":
            kinfolk.call("devices.revoke", id="Phone")
        else:
            kinfolk.call("settings.change", page={"network": False})
        wait_for(lambda: not kinfolk.call("presence.status")["sitting"], "its end", UNWATCHED_S / 4)
        assert kinfolk.call("people.everyone") == []


@pytest.mark.slow
def test_a_certificate_is_checked_first_and_then_used(kinfolk, port):
    folder, plain = kinfolk.home.settings_folder, kinfolk.home.settings_file.read_text()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    kinfolk.configure(plain := f"{plain}network = true\n")
    with kinfolk.daemon():
        kinfolk.configure(f'{plain}name = "localhost"\ncert_file = "cert"\n')
        wait_for(lambda: "not a PEM certificate" in kinfolk.log.read_text(), "the cause")
        assert fetch(f"http://localhost:{port}/").status == 200

        kinfolk.configure(f'{plain}name = "localhost"\ncert_file = "cert"\nkey_file = "key"\n')
        wait_for(lambda: "new settings are in use" in kinfolk.log.read_text(), "the change")
        assert "no certificate" not in kinfolk("ui", "--pair").out
        (invitation,) = kinfolk.json("ui", "--pair")
        assert invitation["url"] == f"https://localhost:{port}/#pair={invitation['code']}"
        body = json.dumps({"code": invitation["code"], "name": "Phone"})
        tls = ssl.create_default_context(cafile=folder / "cert")
        answer = fetch(f"{invitation['address']}pair", "POST", body, tls=tls)
        assert {"Secure", "HttpOnly"} <= set(answer.headers["Set-Cookie"].split("; "))
        with pytest.raises(ConnectionError):
            fetch(f"http://localhost:{port}/")
