"""One table of misuse, tried on each way in to the page of one real daemon."""

import json
import shutil
import socket
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, repeat
from urllib.parse import urlsplit

import pytest

from kinfolk.frontends.web.network import TRIES_AT_ONCE
from kinfolk.frontends.web.server import MAX_CONNECTIONS
from kinfolk.frontends.web.uploads import MAX_UPLOAD_BYTES
from tests.support import samples
from tests.support.command import Kinfolk
from tests.support.ingress import APP, HOME_ASSISTANT, OTHER_APP, PREFIX, as_app
from tests.support.page import fetch, form
from tests.support.servers import wait_for
from tests.support.supervisor import user

NETWORK, INGRESS_PORT = f"http://{APP}:8547", f"http://{APP}:8099/"
EVERY_KIND = [
    ("GET", ""),
    ("GET", "main.js"),
    ("GET", "samples/1"),
    ("POST", "api/people.everyone"),
    ("POST", "api/overview.now"),
    ("GET", "upload"),
]


@dataclass
class Way:
    url: str
    login: dict
    anonymous_url: str = ""
    """Where the address itself is the login."""

    def ask(self, path, method="GET", **options):
        return fetch(self.url + path, method, **self.login | options)

    def statuses(self, **options):
        return {self.ask(path, method, **options).status for method, path in EVERY_KIND}

    def without_login(self):
        return Way(self.anonymous_url or self.url, {})


def pair(code, source=None):
    body = json.dumps({"code": code, "name": "Phone"})
    return fetch(f"{NETWORK}/pair", "POST", body, source=source)


def paired(kinfolk):
    answer = pair(kinfolk.call("devices.invite")["code"])
    cookie = answer.headers["Set-Cookie"].partition(";")[0]
    return Way(NETWORK + json.loads(answer.body)["path"], {"Cookie": cookie})


def through_ingress(user):
    return Way(f"{HOME_ASSISTANT}{PREFIX}/", {"Cookie": f"ingress_session={user}"})


def loopback(kinfolk, running):
    process = kinfolk.spawn("ui", "--no-browser", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    running.enter_context(process)
    running.callback(process.terminate)
    url = process.stdout.readline().strip()
    return Way(url, {}, url.rsplit("/", 2)[0] + "/")


@pytest.fixture(scope="module")
def home(tmp_path_factory, _enrolled_store):
    folder = tmp_path_factory.mktemp("ways")
    home = Kinfolk(folder / "home")
    shutil.copy(_enrolled_store, home.home.store_file)
    home.configure('rooms = []\n[dbus]\nbus = "none"\n[page]\nnetwork = true\n')
    with as_app(home, folder) as home.supervisor, home.daemon(), ExitStack() as running:
        home.ways = {
            "loopback": loopback(home, running),
            "network": paired(home),
            "ingress": through_ingress("admin"),
        }
        yield home


@pytest.fixture(params=["loopback", "network", "ingress"])
def way(home, request):
    way = home.ways[request.param]
    assert way.statuses() == {200}
    return way


def test_no_login(way):
    stranger = way.without_login()
    for method, path in EVERY_KIND:
        assert stranger.ask(path, method).status in (401, 403)
    assert stranger.ask("upload?name=Eve", **form(b"x")).status in (401, 403)


@pytest.mark.parametrize("origin", ["http://example.test", "null", "http://127.0.0.1:3000"])
def test_another_origin(way, origin):
    own = "http://" + urlsplit(way.url).netloc
    assert way.statuses(Origin=own) == {200}
    assert way.statuses(Origin=origin) == {403}
    assert way.statuses(Origin=origin, Sec_Fetch_Site="same-site") == {403}


def test_another_host(home, way):
    own = "http://" + urlsplit(way.url).netloc
    assert way.statuses(Host="example.test", Origin=own) == {403}
    rebound = {"Host": "example.test", "Origin": "http://example.test"}
    if way is home.ways["ingress"]:  # Only Home Assistant's own name has a login.
        assert way.without_login().statuses(**rebound) == {401}
    else:
        assert way.statuses(**rebound) == {403}


def test_forged_ingress_headers_from_another_address(home, way):
    forged = {
        "X_Remote_User_Id": "admin",
        "X_Ingress_Path": PREFIX,
        "X_Forwarded_For": "172.30.32.2",
        "Sec_Fetch_Site": "same-origin",
    }
    target = Way(INGRESS_PORT, {}) if way is home.ways["ingress"] else way.without_login()
    for source in OTHER_APP, "127.0.0.1":
        assert target.statuses(source=source, **forged) == {403}


def test_an_upload_with_no_length_is_read_up_to_the_limit(way):
    small = form(samples.photo("Ada", 3).read_bytes())
    answer = way.ask("upload?name=Ada", **small | {"body": iter([small["body"]])})
    assert (answer.status, json.loads(answer.body)["person"]) == (200, "Ada")
    head, tail = form(b"|", b"|")["body"].split(b"|")[:2]
    over_half = [bytes(MAX_UPLOAD_BYTES // 100)] * 51
    two_files = chain([head], over_half, [tail], over_half)
    assert way.ask("upload?name=Eve", **small | {"body": two_files}).status == 413


def test_an_upload_that_is_too_large_is_refused_unread(way):
    answer = way.ask("upload?name=Eve", **form() | {"body": b"-"}, Content_Length=10**10)
    assert (answer.status, b"100 MB" in answer.body) == (413, True)
    assert way.ask("api/people.everyone", "POST", body=repeat(b" " * 1000, 70)).status == 409


def test_only_the_pages_own_operations_are_offered(way):
    for name in "devices.invite", "backup.backup", "gallery.copy":
        assert way.ask(f"api/{name}", "POST").status == 404


def test_only_home_assistant_may_frame_the_page(home, way):
    policy = way.ask("").headers["Content-Security-Policy"]
    assert f"frame-ancestors '{'self' if way is home.ways['ingress'] else 'none'}'" in policy


def test_a_revoked_device_stays_out_even_after_a_restore(home, tmp_path):
    lost = paired(home)
    assert lost.statuses() == {200}
    home("backup", tmp_path / "before")
    unspent = home.call("devices.invite")["code"]
    home("devices", "--revoke", home.json("devices")[-1]["id"])
    home("restore", tmp_path / "before", "--replace")
    assert lost.statuses() == {403}
    assert pair(unspent).status == 403
    assert Way(home.ways["network"].url, lost.login).statuses() == {403}
    assert home.ways["network"].statuses() == {200}


@pytest.mark.parametrize(
    ("path", "sent"),
    [
        ("api/people.forget", {"method": "POST", "body": b'{"name": "Ben"}'}),
        ("upload?name=Ben", None),
    ],
)
def test_a_request_does_nothing_if_its_device_is_revoked_while_it_is_sent(home, path, sent):
    sent = sent or form(samples.photo("Ben", 3).read_bytes())
    lost, before = paired(home), home.call("people.everyone")

    def slowly():
        yield sent["body"][:5]
        assert lost.ask("upload").status == 200  # By now the gate has let the other one in.
        home.call("devices.revoke", id=home.call("devices.paired")[-1]["id"])
        yield sent["body"][5:]

    assert b"Nothing was stored" in lost.ask(path, **sent | {"body": slowly()}).body
    assert home.call("people.everyone") == before


def test_the_address_of_a_page_that_has_ended_is_revoked(home):
    with ExitStack() as running:
        later = loopback(home, running)
        token = urlsplit(home.ways["loopback"].url).path[1:]
        assert Way(later.anonymous_url + token, {}).statuses() == {403}


def test_ingress_is_for_administrators_alone(home):
    for somebody in "child", "former", "nobody":
        assert through_ingress(somebody).statuses() == {403}
    assert Way(INGRESS_PORT, {}).statuses(source="172.30.32.2") == {403}


@pytest.mark.slow
def test_an_administrator_who_is_one_no_longer_is_shut_out(home):
    users, guest = home.supervisor.users, through_ingress("guest")
    users.append(user("guest", "system-admin"))
    wait_for(lambda: guest.statuses() == {200}, "the right")
    users[-1] = user("guest")
    wait_for(lambda: guest.statuses() == {403}, "its end", within_s=60)


def test_a_code_works_once_and_guessing_is_stopped(home):
    code = home.call("devices.invite")["code"]
    guesses = [pair(f"{n:010}", OTHER_APP).status for n in range(TRIES_AT_ONCE + 1)]
    assert guesses == [403] * TRIES_AT_ONCE + [429]
    assert pair(code, OTHER_APP).status == 429
    assert [pair(f" {code.lower()} ").status for _ in range(2)] == [200, 403]


def test_idle_connections_and_garbage_shut_nobody_out(home):
    with ExitStack() as held:
        idle = [
            held.enter_context(socket.create_connection((APP, 8547), 20, (OTHER_APP, 0)))
            for _ in range(MAX_CONNECTIONS + 10)
        ]
        idle[-1].sendall(b"\x16\x03\x01 no HTTP\r\n\r\n")
        assert idle[0].recv(1) == b""
        assert home.ways["network"].statuses() == {200}
