"""Keeps a device or a stream open for ever, through a child that is replaced when it hangs."""

from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from kinfolk import clock
from kinfolk.errors import KinfolkError, needs_extra
from kinfolk.sensing.events import SensorState
from kinfolk.sources.live import v4l2
from kinfolk.sources.live.addresses import SourceKind
from kinfolk.sources.live.child import START_S, Child
from kinfolk.sources.live.children.link import CaptureError, Header
from kinfolk.sources.live.connection import SensorConnection
from kinfolk.sources.live.outlet import Outlet
from kinfolk.sources.live.repeats import Repeats
from kinfolk.sources.live.sharing import Rivals
from kinfolk.sources.live.stop_signal import Stop
from kinfolk.words import Modality

FIRST_RETRY_S, LAST_RETRY_S = 0.5, 5.0
LENT_S = 10.0
"""How long a camera is left alone after another program touched it: time to press "try again"."""
_STEADY_S = 30.0
_CHECK_S = 0.5
_TRIES_PER_CHILD = 100
"""A library that leaks a little at each failure must not do so for weeks."""
_LENT = "Another program is using it. Kinfolk takes it back afterwards."
_TAKEN = (
    "It answers but sends no sound, as when another program there has the microphone. "
    "Have both record through PipeWire, PulseAudio or ALSA's dsnoop, and restart it."
)


class CaptureLoop:
    def __init__(
        self, source: str, kind: SourceKind, outlets: Mapping[Modality, Outlet], stop: Stop
    ) -> None:
        self._source, self._kind, self._outlets, self._stop = source, kind, outlets, stop
        self._child: Child | None = None
        self._tries = 0
        self._device: Path | None = None
        self._repeats = Repeats()

    def run(self) -> None:
        retry_s = FIRST_RETRY_S
        try:
            while True:
                began_s = clock.now_s()
                try:
                    self._capture()
                    self._report(SensorState.STARTING, only_if=SensorState.WORKING)
                except OSError as error:
                    self._report(SensorState.UNAVAILABLE, f"{error.strerror}.")
                    self._stop.sleep(LAST_RETRY_S)
                except CaptureError as error:
                    if clock.now_s() - began_s > _STEADY_S:
                        retry_s = FIRST_RETRY_S
                    self._wait_out(error, retry_s)
                    retry_s = min(2 * retry_s, LAST_RETRY_S)
        finally:
            self._dismiss_child()

    def _capture(self) -> None:
        """Return if a fresh connection is wanted at once."""
        if self._kind is SourceKind.WYOMING:
            self._listen()
            return
        module, request = self._request()
        reusable = False
        try:
            child = self._child = self._child or self._start_child(module)
            child.ask(request)
            connection = SensorConnection(self._outlets, self._repeats, clock.now_s())
            try:
                self._follow(child, connection)
            except CaptureError:
                self._tries += 1
                reusable = connection.refused and self._tries % _TRIES_PER_CHILD != 0
                raise
        finally:
            if not reusable:
                self._dismiss_child()

    def _listen(self) -> None:
        try:
            with needs_extra("home", "A Wyoming microphone"):
                from kinfolk.sources.live.wyoming_microphone import WyomingMicrophone
        except KinfolkError as error:
            raise CaptureError(str(error)) from None
        with closing(WyomingMicrophone(self._source, self._stop)) as microphone:
            self._outlets[Modality.VOICE].expect_sound = microphone.expect_sound
            connection = SensorConnection(self._outlets, self._repeats, clock.now_s())
            # wyoming-mic-external starts a recorder for each client, and is silent if that fails.
            connection.expect(Modality.VOICE, _TAKEN, clock.now_s())
            while connection.is_worth_keeping(clock.now_s()):
                self._stop.wait([microphone], _CHECK_S)
                for header, pcm in microphone.read():
                    connection.hear(header, pcm, clock.now_s())

    def _request(self) -> tuple[str, Header]:
        pictures, sound = Modality.FACE in self._outlets, Modality.VOICE in self._outlets
        if self._kind is SourceKind.DEVICE and sound:
            return "microphone", {"source": self._source}
        if self._kind is SourceKind.DEVICE:
            self._device = v4l2.find_camera(self._source)
            return "stream", _camera_request(self._device)
        return "stream", {"source": self._source, "pictures": pictures, "sound": sound}

    def _start_child(self, module: str) -> Child:
        child = self._child = Child(module)
        for outlet in self._outlets.values():
            outlet.pass_attention_to(child.attend)
            outlet.expect_sound = child.expect_sound
        if not self._stop.wait([child], START_S):
            raise CaptureError("The machine is too busy to start the capture.")
        child.receive()
        return child

    def _follow(self, child: Child, connection: SensorConnection) -> None:
        with ExitStack() as held:
            rivals = None
            while True:
                ready = self._stop.wait([child, rivals] if rivals else [child], _CHECK_S)
                if rivals and rivals in ready and rivals.want_it():
                    raise CaptureError(_LENT, busy=True)
                if child in ready:
                    connection.take(child, clock.now_s())
                # Only from the first picture on, or the child's own open would count.
                if self._device and connection.delivered and not rivals:
                    rivals = self._watch(held)
                if not connection.is_worth_keeping(clock.now_s()):
                    return

    def _wait_out(self, error: CaptureError, retry_s: float) -> None:
        if not error.busy:
            self._report(SensorState.UNAVAILABLE, str(error))
            self._stop.sleep(max(retry_s, error.wait_s))
            return
        self._report(SensorState.LENT, _LENT)
        with ExitStack() as held:
            # A call closes and reopens the camera to change its size, and must find it free.
            rivals = self._watch(held)
            free_s = clock.now_s() + LENT_S
            while self._stop.wait([rivals] if rivals else [], free_s - clock.now_s()):
                if rivals and rivals.want_it():
                    free_s = clock.now_s() + LENT_S

    def _watch(self, held: ExitStack) -> Rivals | None:
        with suppress(OSError):  # Out of inotify instances, the camera works but is not shared.
            return held.enter_context(closing(Rivals(self._device))) if self._device else None
        return None

    def _report(
        self, state: SensorState, detail: str = "", only_if: SensorState | None = None
    ) -> None:
        for outlet in self._outlets.values():
            if only_if in (None, outlet.state):
                outlet.report(state, detail)

    def _dismiss_child(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None
        for outlet in self._outlets.values():
            outlet.pass_attention_to(None)
            outlet.expect_sound = None


def _camera_request(device: Path) -> Header:
    return {"source": str(device), "pictures": True, "sound": False, "device": True}
