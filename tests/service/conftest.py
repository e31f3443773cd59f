import os

import pytest

_COMMANDS = "systemctl loginctl sudo usermod chown systemd-sysusers systemd-tmpfiles"


class Recorded:
    """Stand-ins for the commands that would change this machine. scripts/check-service has none."""

    def __init__(self, folder):
        self._folder, self._log = folder, folder / "log"
        folder.mkdir()
        self._log.touch()
        for command in _COMMANDS.split():
            self.fail(command, when="never")

    def fail(self, command, when="*"):
        script = self._folder / command
        script.write_text(
            f'#!/bin/sh\necho "{command} $*" >> "{self._log}"\n'
            f'case "$*" in {when}) echo "it broke" >&2; exit 1;; esac\n'
        )
        script.chmod(0o755)

    @property
    def lines(self):
        return self._log.read_text().splitlines()


@pytest.fixture
def commands(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}/commands:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "ada"))
    for name in [name for name in os.environ if name.startswith(("XDG_", "SUDO_", "KINFOLK_"))]:
        monkeypatch.delenv(name)
    return Recorded(tmp_path / "commands")
