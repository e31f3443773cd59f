"""A private D-Bus: `with Bus() as bus`, then `bus.address`, `bus.env` or `bus.busctl(...)`."""

import subprocess
import tempfile
from pathlib import Path

from tests.support.servers import Server

_SESSION = """<type>session</type>
<policy context="default">
  <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy>"""

# The rules that a distribution's system.conf starts from.
_SYSTEM = """<type>system</type>
<policy context="default">
  <allow user="*"/><deny own="*"/><deny send_type="method_call"/>
  <allow send_type="signal"/>
  <allow send_requested_reply="true" send_type="method_return"/>
  <allow send_requested_reply="true" send_type="error"/>
  <allow receive_type="method_call"/><allow receive_type="method_return"/>
  <allow receive_type="error"/><allow receive_type="signal"/>
  <allow send_destination="org.freedesktop.DBus" send_interface="org.freedesktop.DBus"/>
</policy>"""


class Bus(Server):
    """A session bus or, given a policy file, a system bus that enforces it."""

    def __init__(self, policy=None, env=None):
        # pytest's own folders are too deep for a socket's name, and closed to other users.
        self._folder = tempfile.TemporaryDirectory(prefix="bus-")
        folder = Path(self._folder.name)
        folder.chmod(0o755)
        self.address = f"unix:path={folder}/socket"
        self.env = {f"DBUS_{'SYSTEM' if policy else 'SESSION'}_BUS_ADDRESS": self.address}
        rules = f"{_SYSTEM}<include>{policy}</include>" if policy else _SESSION
        config = folder / "bus.conf"
        config.write_text(
            f"<busconfig><listen>{self.address}</listen><auth>EXTERNAL</auth>{rules}</busconfig>"
        )
        flags = ["--nofork", "--nopidfile", "--nosyslog"]
        super().__init__(["dbus-daemon", f"--config-file={config}", *flags], folder / "socket", env)

    def busctl(self, *words):
        """Run busctl, whose answers come as JSON, and return the finished process."""
        command = ["busctl", f"--address={self.address}", "--json=short", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, timeout=30)

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()
