"""The `kinfolk` command in a home of its own. The fixture `kinfolk` gives one."""

import gc
import io
import json
import os
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import kinfolk
from kinfolk.app.remote import Remote
from kinfolk.cli.main import main
from kinfolk.home import Home
from tests.support.servers import wait_for

CACHE = Path(kinfolk.__file__).parent.parent / ".cache"
COMMAND = [sys.executable, "-m", "kinfolk"]

# A fork that collected one of its parent's resamplers would wait for ever for FFmpeg's threads.
os.register_at_fork(after_in_child=gc.disable)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


class Kinfolk:
    def __init__(self, folder):
        self.home = Home.at(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.home.cache_folder.symlink_to(CACHE)  # The models are converted only once.
        self.command = COMMAND
        self.log = folder.with_name(f"{folder.name}.log")
        self.env = {
            "KINFOLK_HOME": str(folder),
            "KINFOLK_MODELS": str(CACHE / "models"),
            # No test may reach the machine's own bus.
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no-bus",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/no-bus",
        }

    def configure(self, toml):
        self.home.settings_file.write_text(toml)

    def __call__(self, *words, status=0):
        """Run a command in this process, which keeps the models loaded, and check its status."""
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, self.env),
            mock.patch.object(sys, "argv", ["kinfolk", *map(str, words)]),
            mock.patch.object(sys, "stdin", io.StringIO()),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main()
            except SystemExit as exit:
                result = Result(int(exit.code or 0), out.getvalue(), err.getvalue())
        assert status in (None, result.status), result
        return result

    def json(self, *words, status=0):
        return self(*words, "--json", status=status).lines

    def call(self, name, /, **arguments):
        """Ask the running daemon directly."""
        with mock.patch.dict(os.environ, self.env):
            return Remote.require(self.home).call(name, arguments)

    def spawn(self, *words, **options):
        command = [*self.command, *map(str, words)]
        return subprocess.Popen(command, env=os.environ | self.env, text=True, **options)

    @contextmanager
    def daemon(self, *words):
        """Run the real daemon. With no words and no settings, it has no sensors."""
        if not words and not self.home.settings_file.exists():
            words = ("--camera", "none", "--microphone", "none")
        with self.log.open("a") as log:
            process = self.spawn("run", *words, stderr=log)
        try:
            wait_for(lambda: process.poll() is not None or self._answers(), "the daemon", 90)
            assert process.poll() is None, self.log.read_text()
            yield process
        finally:
            process.terminate()
            process.wait()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def _answers(self):
        with mock.patch.dict(os.environ, self.env):
            remote = Remote.dial(self.home)
        if remote:
            remote.close()
        return remote is not None
