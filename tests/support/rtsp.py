"""A real RTSP camera on loopback: `with Rtsp() as camera`, then `camera.url`."""

from pathlib import Path
from urllib.parse import quote

from tests.support.servers import Server, free_port

BALL = (
    "videotestsrc is-live=true pattern=ball ! video/x-raw,width=320,height=240,framerate=25/1 "
    "! openh264enc gop-size=25 ! rtph264pay name=pay0 config-interval=-1"
)
TONE = (
    "audiotestsrc is-live=true freq=440 ! audio/x-raw,rate=8000 ! mulawenc ! rtppcmupay name=pay1"
)


class Rtsp(Server):
    """Serves a GStreamer pipeline: by default a moving ball, and a tone as cameras encode sound."""

    def __init__(self, pipeline=f"{BALL} {TONE}", password=None):
        port = free_port()
        login = ["admin", password] if password else []
        user = f"admin:{quote(password, safe='')}@" if password else ""
        self.url = f"rtsp://{user}127.0.0.1:{port}/camera"
        script = Path(__file__).with_name("rtsp_server.py")
        super().__init__(["/usr/bin/python3", "-I", script, port, pipeline, *login], port)

    @classmethod
    def playing(cls, video, password=None):
        """Serve a Matroska file with H.264 and any sound, from its start to each client."""
        return cls(
            f'filesrc location="{video}" ! matroskademux name=file '
            "file.video_0 ! queue ! h264parse ! rtph264pay name=pay0 config-interval=-1 "
            "file.audio_0 ! queue ! decodebin ! audioconvert ! audioresample "
            "! audio/x-raw,rate=16000,channels=1 ! rtpL16pay name=pay1",
            password,
        )
