"""The shipped policy on a private bus of type system, with the real daemon and several users."""

import os
import subprocess

import pytest

from kinfolk.frontends.dbus import NAME, PATH, Identity
from kinfolk.service.machine import packaged
from tests.support.bus import Bus
from tests.support.command import Kinfolk
from tests.support.servers import wait_for

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as several users")

# Accounts and groups that every Linux has stand in for the two groups that installing adds.
STRANGER, MEMBER, ADMINISTRATOR = 65534, 1, 2


@pytest.fixture(scope="module")
def bus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policy")
    policy = packaged(f"system/{NAME}.conf").replace('user="kinfolk"', 'user="root"')
    policy = policy.replace('group="kinfolk"', f'group="{MEMBER}"')
    (folder / "policy.conf").write_text(policy.replace('"kinfolk-admin"', f'"{ADMINISTRATOR}"'))
    kinfolk = Kinfolk(folder / "home")
    with Bus(folder / "policy.conf") as bus:
        kinfolk.env |= bus.env
        with kinfolk.daemon("--bus", "system", "--camera", "none", "--microphone", "none"):
            yield bus


def as_user(id):
    return ["setpriv", f"--reuid={id}", f"--regid={id}", "--clear-groups"]


def is_allowed(bus, id, *words):
    command = [*as_user(id), "busctl", f"--address={bus.address}", *words]
    answer = subprocess.run(command, capture_output=True, text=True)
    assert answer.returncode == 0 or "Access denied" in answer.stderr, answer.stderr
    return answer.returncode == 0


def call(method):
    arguments = ["" if kind == "s" else "1" for kind in method.in_signature]
    return ["call", NAME, PATH, NAME, method.name, method.in_signature, *arguments]


METHODS = [
    member.__dict__["__DBUS_METHOD"]
    for member in vars(Identity).values()
    if "__DBUS_METHOD" in getattr(member, "__dict__", {})
]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_members_may_ask_and_only_administrators_manage(bus, method):
    allowed = [is_allowed(bus, id, *call(method)) for id in (STRANGER, MEMBER, ADMINISTRATOR, 0)]
    assert allowed == [False, method.name not in ("Pause", "Resume"), True, True]


def test_only_members_may_read_properties(bus):
    words = ("get-property", NAME, PATH, NAME, "Present")
    assert [is_allowed(bus, id, *words) for id in (STRANGER, MEMBER)] == [False, True]


def test_no_user_can_pose_as_the_service(bus):
    broker = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")
    assert not is_allowed(bus, ADMINISTRATOR, "call", *broker, "RequestName", "su", NAME, "0")


def test_only_members_hear_signals_even_those_sent_before_the_name_is_held(bus, tmp_path):
    def heard(id):
        return (tmp_path / str(id)).read_text()

    def everyone_hears(word):
        bus.busctl("emit", "/test", "test.Marker", word)
        return all(word in heard(id) for id in (STRANGER, MEMBER))

    listeners = []
    for id in (STRANGER, MEMBER):
        with (tmp_path / str(id)).open("w") as out:
            monitor = ["dbus-monitor", "--address", bus.address, "type=signal"]
            listeners.append(subprocess.Popen([*as_user(id), *monitor], stdout=out, stderr=out))
    try:
        wait_for(lambda: everyone_hears("Listening"))
        bus.busctl("call", NAME, PATH, NAME, "Resume")
        bus.busctl("call", NAME, PATH, NAME, "Pause", "d", 0)
        bus.busctl("emit", PATH, "org.freedesktop.DBus.ObjectManager", "InterfacesAdded")
        wait_for(lambda: "Paused" in heard(MEMBER) and "InterfacesAdded" in heard(MEMBER))
        wait_for(lambda: everyone_hears("Finished"))
    finally:
        for listener in listeners:
            listener.kill()
            listener.wait()
    assert PATH not in heard(STRANGER)
