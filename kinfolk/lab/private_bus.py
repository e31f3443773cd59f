"""A D-Bus of one's own, so that a trial daemon never meets the real one."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from kinfolk.errors import UnavailableError

_CONFIG = """<busconfig>
  <type>session</type><listen>unix:path={folder}/socket</listen><auth>EXTERNAL</auth>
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
        config.write_text(_CONFIG.format(folder=folder))
        command = ["dbus-daemon", f"--config-file={config}", "--nofork", "--print-address"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=env
        ) as bus:
            try:
                assert bus.stdout is not None
                yield bus.stdout.readline().strip()
            finally:
                bus.terminate()
