"""The image, built and run by buildah as root.

KINFOLK_BUILD holds the options for `buildah build`, such as another base image or the mounts that
a package mirror needs. It may be empty. The images stay, so that a second run is quick.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

from kinfolk import __version__
from kinfolk.settings import INGRESS_PORT
from tests.support import samples
from tests.support.broker import Broker
from tests.support.ingress import PREFIX, SUPERVISOR
from tests.support.own_network import own_network
from tests.support.rtsp import Rtsp
from tests.support.servers import wait_for
from tests.support.supervisor import TOKEN, Supervisor

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

CHECKOUT = Path(__file__).parents[2]
USER = 1000
SETTINGS = """
[[rooms]]
name = "hall"
camera = {{ file = "/data/camera" }}
microphone = {{ file = "/data/camera" }}
{broker}
username = "kinfolk"
password = {{ env = "MQTT_PASSWORD" }}
"""


def buildah(*words):
    done = subprocess.run(["buildah", *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def build(name, *options):
    if "KINFOLK_BUILD" not in os.environ or os.geteuid() or not shutil.which("buildah"):
        pytest.skip("needs root, buildah and KINFOLK_BUILD")
    usual = "--isolation=chroot", "--layers", "--format=docker", f"--tag={name}"
    buildah("build", *usual, *shlex.split(os.environ["KINFOLK_BUILD"]), *options, CHECKOUT)
    return name


@pytest.fixture(scope="module")
def image():
    return build("localhost/kinfolk-test")


@pytest.fixture(scope="module")
def app_image():
    return build("localhost/kinfolk-test-app", "--build-arg=BUILD_ARCH=amd64")


@pytest.fixture
def volume(tmp_path):
    (folder := tmp_path / "volume").mkdir()
    return folder


class Container:
    """A new one, which `with` deletes again."""

    def __init__(self, image, volume, *options):
        self._name = buildah("from", "--pull-never", f"--add-host=supervisor:{SUPERVISOR}", image)
        self._config = json.loads(buildah("inspect", self._name))["Docker"]["config"]
        assert list(self._config["Volumes"]) == ["/data"]
        buildah("config", "--volume=/data-", self._name)  # Or buildah's own would hide the mount.
        self._run = ["buildah", "run", "--isolation=chroot", f"--volume={volume}:/data", *options]
        self.log = volume.with_name(f"{self._name}.log")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        buildah("rm", self._name)

    def run(self, *words, options=()):
        command = [*self._run, *options, self._name, *words]
        return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)

    def kinfolk(self, *words, options=()):
        done = self.run("kinfolk", *words, options=options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def is_healthy(self):
        return self.run(*self._config["Healthcheck"]["Test"][1:]).returncode == 0

    @contextmanager
    def started(self):
        """Give a way to list its processes. They get SIGTERM as they would from an engine."""
        command = [*self._run, self._name, *self._config["Entrypoint"], *self._config["Cmd"]]
        with self.log.open("w") as log:
            engine = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

        def find_init():
            assert engine.poll() is None, self.log.read_text()
            return next((p for p in descendants(engine.pid) if status(p, "Name") == "tini"), None)

        init = wait_for(find_init, "the container")
        try:
            yield lambda: descendants(init)
        finally:
            processes, began_s = descendants(init), time.monotonic()
            os.kill(init, signal.SIGTERM)
            engine.wait(10)  # An engine kills what takes longer.
            print(f"Stopped in {time.monotonic() - began_s:.2f} s.\n{self.log.read_text()}")
        assert engine.returncode == 0
        wait_for(lambda: not any(status(p, "Name") for p in processes), "its processes to end")
        assert "Traceback" not in self.log.read_text()


def descendants(pid):
    children = []
    for task in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(OSError):
            children += map(int, (task / "children").read_text().split())
    return [each for child in children for each in (child, *descendants(child))]


def status(pid, key):
    with suppress(OSError):
        return Path(f"/proc/{pid}/status").read_text().partition(f"{key}:")[2].split()[0]
    return None


def owners(volume):
    return {path.lstat().st_uid for path in (volume, *volume.rglob("*"))}


def page_for(user):
    """Ask as the Supervisor's ingress does, and return the status."""
    with closing(HTTPConnection(SUPERVISOR, INGRESS_PORT, 30, (SUPERVISOR, 0))) as ingress:
        ingress.request("GET", "/", headers={"X-Remote-User-Id": user, "X-Ingress-Path": PREFIX})
        return ingress.getresponse().status


def give(volume, user):
    subprocess.run(["chown", "-R", str(user), volume], check=True)


def test_a_person_is_named_onto_a_broker_and_outlasts_the_container(
    image, volume, models, tmp_path
):
    shutil.copy(samples.video("Ben", 1, seconds=8), tmp_path / "ben.mkv")
    (tmp_path / "ben.mkv").chmod(0o644)
    video = samples.video("Ben", seconds=8)
    secret = "--env=MQTT_PASSWORD=s3cr3t"
    give(volume, USER)
    with (
        own_network(),
        Broker(tmp_path / "broker", password="s3cr3t") as broker,
        broker.watch() as watcher,
        Rtsp.playing(video, password="hush") as camera,
    ):
        with Container(image, volume, secret) as first, first.started() as processes:
            wait_for(lambda: "tries again" in first.log.read_text(), "word of the network", 120)
            assert "put them in /data/cache/models" in first.log.read_text()
            assert not first.is_healthy()
            shutil.copytree(models, volume / "cache/models", dirs_exist_ok=True)
            give(volume, USER)
            wait_for(first.is_healthy, "the daemon", 120)
            assert first.kinfolk("--version") == f"kinfolk {__version__}\n"
            print(first.kinfolk("doctor"))
            assert "\nrooms = []\n" in (volume / "config.toml").read_text()

            as_root = ["--user=0", f"--volume={tmp_path / 'ben.mkv'}:/tmp/ben.mkv:ro"]
            first.kinfolk("enroll", "Ben", "/tmp/ben.mkv", options=as_root)
            (volume / "camera").write_text(f"{camera.url}\n")
            (volume / "camera").chmod(0o644)
            (volume / "config.toml").write_text(SETTINGS.format(broker=broker.settings))
            watcher.until("Ben room", "hall")
            assert watcher.configs()[-1]["device"]["sw_version"] == __version__
            assert {status(pid, "Uid") for pid in processes()} == {str(USER)}
            assert "#pair=" in first.kinfolk("ui", "--pair", "--json")
            first.kinfolk("backup", "household.kinfolk", options=["--user=0"])
            assert owners(volume) == {USER}
            household = first.kinfolk("samples", "--json")
        watcher.until_status("offline")
        assert [word for word in ("s3cr3t", "hush", "Ben") if word in first.log.read_text()] == []

        watcher.messages.clear()
        with Container(image, volume, secret) as second, second.started():
            wait_for(second.is_healthy, "the daemon", 120)
            watcher.until("Ben room", "hall")
            assert second.kinfolk("samples", "--json") == household
            camera.kill()
            watcher.until("hall camera", "OFF")
            assert second.is_healthy()


def test_a_folder_of_another_user_is_explained_and_works_with_that_user(image, volume):
    give(volume, 1234)
    with own_network(), Container(image, volume) as container:
        refused = container.run("kinfolk", "people")
        assert refused.returncode == 1
        assert "Run it with --user 1234:0" in refused.stderr
        for user in ("1234:0", "0"):
            container.kinfolk("pause", options=[f"--user={user}"])
        assert (volume / "household.db").exists()
        assert owners(volume) == {1234}
        assert (
            "no service"
            in container.run("kinfolk", "service", "install", options=["--user=0"]).stderr
        )
        assert container.run("sh", "-c", "command -v cc gcc").stdout == ""


def test_a_stop_is_clean_while_the_models_are_awaited(image, volume):
    give(volume, USER)
    with own_network(), Container(image, volume) as container, container.started():
        wait_for(lambda: "tries again" in container.log.read_text(), "word of the network", 120)
        assert "its log says what Kinfolk waits for" in container.run("kinfolk", "who").stderr


def test_the_app_gives_up_root_and_finds_its_broker(app_image, volume, models, tmp_path):
    shutil.copytree(models, volume / "cache/models")
    (volume / "options.json").write_text("{}")
    with (
        own_network(SUPERVISOR),
        Supervisor((SUPERVISOR, 80)) as supervisor,
        Broker(tmp_path / "broker", password="s3cr3t") as broker,
        broker.watch() as watcher,
        Container(app_image, volume, f"--env=SUPERVISOR_TOKEN={TOKEN}") as app,
        app.started() as processes,
    ):
        wait_for(app.is_healthy, "the daemon", 120)
        assert "no MQTT broker yet" in app.log.read_text()
        supervisor.offer(broker)
        watcher.until_status("online")
        wait_for(lambda: len(supervisor.blueprints) == 4, "the blueprints")
        assert (page_for("admin"), page_for("child")) == (200, 403)
        assert {status(pid, "Uid") for pid in processes()} == {str(USER)}
        assert owners(volume) == {USER}
