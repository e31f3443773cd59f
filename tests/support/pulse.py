"""A private PulseAudio whose microphone hears what `play` plays: `with Pulse() as pulse`.

Give `pulse.env` to whatever records, and its `default` microphone is this one.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from tests.support.servers import Server


class Pulse(Server):
    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="pulse-")
        self._players = []
        folder = Path(self._folder.name)
        self.alsa_config = folder / "asound.conf"
        self.alsa_config.write_text(
            "pcm.!default { type pulse device mic.monitor }\nctl.!default { type pulse }\n"
        )
        (folder / "client.conf").write_text(f"autospawn = no\ncookie-file = {folder}/cookie\n")
        self.env = {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_CLIENTCONFIG": str(folder / "client.conf"),
            "ALSA_CONFIG_PATH": str(self.alsa_config),
        }
        command = [
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1"),
            *("--use-pid-file=no", "--disable-shm", "--realtime=no"),
            *("-L", "module-null-sink sink_name=mic norewinds=1 rate=48000"),
            *("-L", f"module-native-protocol-unix socket={folder}/socket auth-anonymous=1"),
        ]
        private = {"PATH": os.environ["PATH"], "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
        super().__init__(command, folder / "socket", private)

    def play(self, sound_file):
        """Start playing a WAV or FLAC file. Returns the player, to `.wait()` for or `.kill()`."""
        command = ["paplay", "--device=mic", "--latency-msec=100", str(sound_file)]
        self._players.append(subprocess.Popen(command, env=os.environ | self.env))
        return self._players[-1]

    def __exit__(self, *_):
        for player in self._players:
            player.kill()
            player.wait()
        self.kill()
        self._folder.cleanup()
