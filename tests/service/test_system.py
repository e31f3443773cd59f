import os
import pwd
import shutil
import subprocess
from contextlib import closing

import pytest

from kinfolk import home as folders
from kinfolk.errors import BadInputError, RefusedError, UnavailableError
from kinfolk.home import Home
from kinfolk.service import machine, program, system
from kinfolk.service.migrate_home import Owner
from kinfolk.store.store import Store


def people_in(home):
    store = Store(home.store_file, writable=False)
    with closing(store.database):
        return [person.person for person in store.people.all()]


def enroll(home, name):
    home.data_folder.mkdir(parents=True, exist_ok=True)
    store = Store(home.store_file)
    with closing(store.database):
        store.people.add(name)


@pytest.fixture
def owner(commands):
    home = Home.find()
    enroll(home, "Ada")
    machine.write({home.settings_file: "# Mine.\n", home.cache_folder / "models/a.onnx": "weights"})
    return Owner(pwd.getpwnam("nobody"), home, machine.user_unit())


@pytest.fixture
def places(tmp_path, monkeypatch):
    """A root of its own, with an empty program, because the real one is hundreds of megabytes."""
    monkeypatch.setattr(program, "system_python", lambda: None)
    monkeypatch.setattr(
        program, "copy_program", lambda to, _: machine.write({to / "bin/kinfolk": ""})
    )
    monkeypatch.setattr(program, "finish_program", lambda _: None)
    return system.Places(tmp_path / "root")


def test_installing_moves_the_household_and_copies_settings_and_models(
    owner, places, commands, tmp_path, monkeypatch
):
    machine.write({tmp_path / "downloads" / name: "" for name in ("face.onnx", "taxes.pdf")})
    monkeypatch.setenv("KINFOLK_MODELS", str(tmp_path / "downloads"))
    list(system.install(owner, places))
    assert people_in(places.home) == ["Ada"]
    assert not owner.home.store_file.exists()
    assert places.home.settings_file.read_text() == "# Mine.\n"
    assert (places.home.cache_folder / "models/a.onnx").read_text() == "weights"
    assert [path.name for path in (places.program / "models").iterdir()] == ["face.onnx"]
    assert places.command.resolve() == places.program / "bin/kinfolk"
    for private in (places.home.data_folder, places.home.store_file, places.home.settings_file):
        assert private.stat().st_mode & 0o077 == 0
    assert commands.lines[-2:] == [
        "systemctl restart kinfolk.service",
        "usermod --append --groups kinfolk,kinfolk-admin nobody",
    ]
    monkeypatch.delenv("KINFOLK_MODELS")
    list(system.install(owner, places))
    assert (places.program / "models/face.onnx").exists()
    assert people_in(places.home) == ["Ada"]


def test_a_service_that_does_not_start_leaves_the_household_where_it_was(owner, places, commands):
    commands.fail("systemctl", when="restart*")
    with pytest.raises(UnavailableError, match="not moved"):
        list(system.install(owner, places))
    assert people_in(owner.home) == ["Ada"]
    assert not places.home.store_file.exists()


def test_one_household_never_replaces_another(owner, places):
    enroll(places.home, "Grace")
    assert "is not used" in " ".join(system.install(owner, places))
    assert "stays in" in " ".join(system.uninstall(owner, places))
    assert (people_in(owner.home), people_in(places.home)) == (["Ada"], ["Grace"])


def test_uninstalling_gives_the_household_back_and_removes_the_rest(owner, places):
    list(system.install(owner, places))
    Store(owner.home.store_file).database.close()  # As a command does while the service is down.
    list(system.uninstall(owner, places))
    assert people_in(owner.home) == ["Ada"]
    assert not places.home.store_file.exists()
    left = [path for path in places.root.rglob("*") if not path.is_dir()]
    assert all(path.is_relative_to(places.home.data_folder) for path in left)


def test_a_damaged_store_is_left_in_place_and_does_not_stop_uninstalling(owner, places):
    list(system.install(owner, places))
    places.home.store_file.write_text("Not a store. " * 100)
    assert "left as it is" in " ".join(system.uninstall(owner, places))
    assert places.home.store_file.exists()
    assert not places.unit.exists()


@pytest.mark.parametrize(
    "settings",
    [
        '[mqtt]\nhost = "broker"\nca_file = "/home/ada/ca.pem"',
        '[[rooms]]\nname = "a"\ncamera = "a.mp4"',
        '[page]\nname = "home"\ncert_file = "/home/ada/cert.pem"',
        'mqtt = { host = "broker", username = { env = "PATH" } }',
        'mqtt = { host = "broker", username = { file = "config.toml" } }',
    ],
)
def test_settings_that_name_a_file_out_of_the_services_reach_are_refused(owner, places, settings):
    owner.home.settings_file.write_text(settings)
    with pytest.raises(BadInputError, match="cannot read"):
        list(system.install(owner, places))
    assert not places.root.exists()


def test_the_system_service_is_not_installed_beside_the_users(owner, places):
    machine.write({owner.user_unit: ""})
    with pytest.raises(RefusedError, match="service uninstall"):
        list(system.install(owner, places))


def test_under_sudo_the_household_is_the_callers(commands, monkeypatch):
    nobody = pwd.getpwnam("nobody")
    monkeypatch.setattr(os, "getuid", lambda: 0)
    monkeypatch.setenv("SUDO_UID", str(nobody.pw_uid))
    assert Owner.find().home.store_file.is_relative_to(nobody.pw_dir)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_copied_program_runs_with_nothing_from_where_it_came(tmp_path):
    program.copy_program(tmp_path, program.system_python())
    script = """if True:
        import sys, kinfolk.app.server, kinfolk.embeddings.registry, kinfolk.service.machine as m
        assert m.packaged("system/kinfolk.service")
        print(*{getattr(module, "__file__", None) or "" for module in sys.modules.values()})
    """
    files = subprocess.check_output(
        [tmp_path / "bin/python", "-I", "-c", script], text=True
    ).split()
    libraries = [file for file in files if "kinfolk" in file or "site-packages" in file]
    assert libraries
    assert all(file.startswith(str(tmp_path)) for file in libraries)
    assert not list(tmp_path.glob("lib/*/site-packages/pytest"))


@pytest.mark.parametrize("action", [system.install, system.uninstall])
def test_nothing_is_left_by_which_dbus_could_start_a_stopped_service(owner, places, action):
    list(system.install(owner, places))
    assert "Alias=" not in places.unit.read_text()
    activation = "usr/local/share/dbus-1/system-services/org.kinfolk.Identity1.service"
    machine.write({places.root / activation: ""})
    places.unit.with_name("dbus-org.kinfolk.Identity1.service").symlink_to(places.unit)
    list(action(owner, places))
    assert not list(places.root.rglob("*Identity1.service"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another account")
def test_only_the_service_and_its_administrators_can_open_the_pause_lock(owner, places, commands):
    list(system.install(owner, places))
    assert "systemd-tmpfiles --create kinfolk.conf" in commands.lines
    for tool in (["systemd-sysusers"], ["systemd-tmpfiles", "--create"]):
        real = shutil.which(tool[0], path=os.defpath)
        subprocess.run([real, *tool[1:], f"--root={places.root}"], check=True)
    lock = (places.root / folders.SYSTEM_PAUSE_LOCK.relative_to("/")).stat()
    assert lock.st_mode & 0o777 == 0o440
    assert f"kinfolk:x:{lock.st_uid}:" in (places.root / "etc/passwd").read_text()
    assert f"kinfolk-admin:x:{lock.st_gid}:" in (places.root / "etc/group").read_text()
