"""A D-Bus of one's own, so that a trial daemon never meets the real one."""

import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from kinfolk.errors import UnavailableError

# An abstract socket, since a deep TMPDIR is too long for a socket's name. The bus admits only us.
_CONFIG = """<busconfig>
  <type>session</type><listen>unix:abstract={name}</listen><auth>EXTERNAL</auth>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"""


@contextmanager
def private_bus(env: Mapping[str, str] = os.environ) -> Iterator[str]:
    """Give the bus's address."""
    if not shutil.which("dbus-daemon", path=env.get("PATH")):
        raise UnavailableError("This needs dbus-daemon. Install the package of that name.")
    with tempfile.TemporaryDirectory(prefix="kinfolk-bus-") as folder:
        config = Path(folder, "bus.conf")
        config.write_text(_CONFIG.format(name=f"kinfolk-{secrets.token_hex(8)}"))
        command = ["dbus-daemon", f"--config-file={config}", "--nofork", "--print-address"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=env
        ) as bus:
            try:
                assert bus.stdout is not None
                if not (address := bus.stdout.readline().strip()):
                    raise UnavailableError("A private dbus-daemon could not be started.")
                yield address
            finally:
                bus.terminate()
