"""The control API, as a careless or foreign client meets it."""

import asyncio
import grp
import http.client
import io
import json
import os
import pwd
import socket
import threading
from contextlib import closing, suppress
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.app.remote import Remote
from kinfolk.daemon.open_home import OpenHome
from kinfolk.errors import BadInputError, DeniedError, NotFoundError, RefusedError
from kinfolk.files import MediaFile
from kinfolk.frontends import api, control
from kinfolk.frontends.operation import Right
from kinfolk.frontends.rate import RateLimit
from kinfolk.home import Home, socket_address
from kinfolk.household.household import Household
from kinfolk.settings import Settings
from kinfolk.store.store import Store
from tests.support import samples
from tests.support.servers import wait_for


@pytest.fixture
def served(tmp_path, networks):
    """A home too deep for a socket's name, and its household behind the real server."""
    home = Home.at(tmp_path / ("deep" * 30))
    home.data_folder.mkdir()
    household = Household(Store(home.store_file), Settings(), lambda: networks)
    stop = threading.Event()

    async def serve():
        async with control.serve_control(
            api.Api(OpenHome.of(household)), home.socket, shared=False
        ):
            await asyncio.to_thread(stop.wait)

    server = threading.Thread(target=asyncio.run, args=[serve()])
    server.start()
    with mock.patch.dict(os.environ, KINFOLK_HOME=str(home.data_folder)):
        wait_for(lambda: Remote.dial(home)).close()
        yield home, household
    stop.set()
    server.join()


def call(home, name, files=None, /, **arguments):
    return Remote.require(home).call(name, arguments, files)


def post(home, name, body):
    with closing(http.client.HTTPConnection("kinfolk")) as connection:
        connection.sock = socket.socket(socket.AF_UNIX)
        with socket_address(home.socket) as address:
            connection.sock.connect(address)
        connection.request("POST", f"/api/{name}", body)
        response = connection.getresponse()
        return response.status, json.load(response)["message"]


def test_only_the_owner_can_open_the_socket(served):
    assert served[0].socket.stat().st_mode & 0o777 == 0o600


def test_mistakes_get_a_named_error_and_the_server_goes_on(served):
    home, _ = served
    for name in ("people.nothing", "os.system", "__init__.x", "people.Household"):
        with pytest.raises(NotFoundError):
            call(home, name)
    with pytest.raises(BadInputError, match="new: Field required"):
        call(home, "people.rename", old="Ada")
    with pytest.raises(BadInputError, match="household"):
        call(home, "people.everyone", household=1)
    for body in (b"{", b"[1]", b"\xff", b"[" * 60_000):
        assert post(home, "people.everyone", body)[0] == 400
    assert "65,536 bytes" in post(home, "people.everyone", b" " * 70_000)[1]
    assert call(home, "people.everyone") == []


def test_an_upload_past_the_limit_is_refused(served):
    upload = [MediaFile("big.mp4", io.BytesIO(bytes(5_000_000)))]
    with (
        mock.patch.object(api, "MAX_UPLOAD_BYTES", 100_000),
        pytest.raises(RefusedError, match=r"big\.mp4 is larger"),
    ):
        call(served[0], "enrolling.enroll", upload, name="Ada")


def test_an_upload_that_is_interrupted_stores_nothing(served):
    home, household = served

    def files():
        yield from (MediaFile("ada.jpg", samples.photo("Ada", take)) for take in range(3))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        call(home, "enrolling.enroll", files(), name="Ada")
    call(
        home,
        "enrolling.enroll",
        [MediaFile("ben.jpg", samples.enrollment("Ben") / "voice.wav")],
        name="Ben",
    )
    assert list(household.names().values()) == ["Ben"]


def test_a_flood_of_questions_does_not_lock_out_pause(request):
    with mock.patch.multiple(api, REQUESTS_PER_S=0.001, REQUEST_BURST=5):
        home, _ = request.getfixturevalue("served")
    for _ in range(5):
        call(home, "people.everyone")
    with pytest.raises(RefusedError, match="Too many requests"):
        call(home, "people.everyone")
    assert call(home, "presence.pause")["paused"]


def test_an_upload_that_finds_no_room_in_time_is_refused_and_a_smaller_one_passes(request):
    with mock.patch.object(api, "MAX_UPLOAD_BYTES", 3_000_000):
        home, _ = request.getfixturevalue("served")

    def zeros(size):
        return [MediaFile("zeros.jpg", io.BytesIO(bytes(size)))]

    class Stalling(io.BytesIO):
        def read(self, size):
            if self.tell() > 1_500_000:  # More than the buffers on the way can hold.
                with pytest.raises(RefusedError, match="busy with other files"):
                    call(home, "enrolling.enroll", zeros(2_000_000), name="Ada")
                assert call(home, "enrolling.enroll", zeros(1000), name="Ada")["problems"]
                raise KeyboardInterrupt
            return super().read(size)

    stalling = [MediaFile("slow.jpg", Stalling(bytes(2_000_000)))]
    with mock.patch("kinfolk.frontends.budget.WAIT_S", 0.2), pytest.raises(KeyboardInterrupt):
        call(home, "enrolling.enroll", stalling, name="Ada")
    twice = zeros(2_000_000) + zeros(2_000_000)
    assert len(call(home, "enrolling.enroll", twice, name="Ada")["problems"]) == 2


def test_advice_for_a_terminal_arrives_apart_from_the_plain_words(served):
    with pytest.raises(NotFoundError, match="`kinfolk review` lists") as raised:
        call(served[0], "review.dismiss", id="abc123")
    assert "`" not in raised.value.plain
    assert "abc123" not in raised.value.plain


def test_one_who_may_ask_may_not_manage_or_see_samples(served):
    home, _ = served
    with mock.patch.object(control, "right_of", return_value=Right.ASK):
        assert call(home, "people.everyone") == []
        for name in ("people.samples", "gallery.copy", "backup.backup", "presence.pause"):
            with pytest.raises(DeniedError, match="kinfolk-admin"):
                call(home, name)
    with (
        mock.patch.object(control, "right_of", return_value=Right.NONE),
        pytest.raises(DeniedError),
    ):
        call(home, "people.everyone")


def test_rights_follow_the_groups_of_the_peer():
    nobody = pwd.getpwnam("nobody")
    assert control.right_of(os.geteuid()) is Right.OWN
    assert control.right_of(nobody.pw_uid) is control.right_of(2**31) is Right.NONE
    with mock.patch.dict(control._GROUPS, {grp.getgrgid(nobody.pw_gid).gr_name: Right.ASK}):
        assert control.right_of(nobody.pw_uid) is Right.ASK


@given(st.lists(st.floats(0, 0.3), max_size=100))
def test_a_flood_is_held_to_the_rate_and_spares_other_callers(gaps_s):
    limit, now_s, admitted = RateLimit(per_s=5, burst=10), 0, 0
    for gap_s in gaps_s:
        now_s += gap_s
        with suppress(RefusedError):
            limit.admit("flooder", now_s)
            admitted += 1
    assert min(10, len(gaps_s)) <= admitted <= 10 + 5 * now_s + 1e-6
    limit.admit("another", now_s)
