"""One spell of capture: its messages become events, and its silences become faults."""

from collections.abc import Mapping

from kinfolk.sensing.events import Frame, Pixels, SensorState, Sound
from kinfolk.sources.live.child import Child, to_mono
from kinfolk.sources.live.children.link import CaptureError, Header
from kinfolk.sources.live.outlet import Outlet
from kinfolk.sources.live.repeats import Repeats
from kinfolk.sources.live.timeline import Timeline
from kinfolk.sources.mono import MonoMixer
from kinfolk.values import SAMPLE_RATE_HZ
from kinfolk.words import Modality

OPEN_S = 15.0
"""To connect and deliver. A sensor that takes longer is reported."""
STALL_S = 5.0
REOPEN_S = 60.0
"""How long a part of a stream may stay dead before the working rest is broken off to cure it."""
_MAX_SKEW_S = 2.0
"""Picture and sound whose timestamps are further apart than this are not on one clock."""
_SILENT = {
    Modality.FACE: "No pictures are coming. Check its power and its connection.",
    Modality.VOICE: "No sound is coming. Check its connection and the sound server.",
}
_REPEATING = (
    "It shows the same picture over and over. Restart the camera, or if this is a snapshot that "
    "is seldom renewed, name the camera's stream instead."
)


class SensorConnection:
    def __init__(self, outlets: Mapping[Modality, Outlet], repeats: Repeats, now_s: float) -> None:
        self.delivered = False
        self.refused = False
        """The child failed before it gave anything, said so itself, and can be asked again."""
        self._outlets, self._repeats = outlets, repeats
        self._timelines = {modality: Timeline() for modality in outlets}
        self._due_s = dict.fromkeys(outlets, now_s + OPEN_S)
        self._useful_s: dict[Modality, float] = {}
        self._why_silent = dict(_SILENT)
        self._awaited_s = dict.fromkeys(outlets, now_s)
        """Until when a first picture or sound may yet come, so that starting again would lose."""
        self._mixer = MonoMixer()

    def take(self, child: Child, now_s: float) -> None:
        """Act on the child's next message."""
        header, payload = child.receive()
        match header["kind"]:
            case "pictures":
                headers = header["pictures"]
                for pixels, own in zip(child.take_pictures(headers), headers, strict=True):
                    self._see(pixels, own, now_s)
            case "sound":
                self.hear(header, payload, now_s)
            case "opened":
                self._do_without(Modality.FACE, header["pictures"], "picture")
                self._do_without(Modality.VOICE, header["sound"], "sound")
            case "awaiting":
                self.expect(Modality.FACE, header["why"], now_s + header["up_to_s"])
            case "failed":
                self.refused = not self.delivered
                raise CaptureError(header["detail"], busy=header["busy"], wait_s=header["wait_s"])

    def hear(self, header: Header, pcm: bytes, now_s: float) -> None:
        end_s = self._stamp(Modality.VOICE, header, now_s)
        if len(audio := to_mono(header, pcm, self._mixer)):
            self._put(Modality.VOICE, Sound(end_s - len(audio) / SAMPLE_RATE_HZ, audio), now_s)

    def expect(self, modality: Modality, why_silent: str, until_s: float) -> None:
        """Say how long the first picture or sound may take, and why it would not come."""
        self._why_silent[modality], self._awaited_s[modality] = why_silent, until_s

    def is_worth_keeping(self, now_s: float) -> bool:
        """Report the sensors that have fallen silent. Raise if all have."""
        silent = [modality for modality, due_s in self._due_s.items() if now_s > due_s]
        if len(silent) == len(self._due_s) and now_s > max(self._awaited_s.values()):
            raise CaptureError(self._why_silent[silent[0]])
        for modality in silent:
            self._outlets[modality].report(SensorState.UNAVAILABLE, self._why_silent[modality])
        return all(now_s - useful_s < REOPEN_S for useful_s in self._useful_s.values())

    def _see(self, pixels: Pixels, header: Header, now_s: float) -> None:
        at_s = min(self._stamp(Modality.FACE, header, now_s), now_s)  # It may be ahead of its turn.
        if self._repeats.is_dead(pixels, now_s, header["key"], header["after_predicted"]):
            self._outlets[Modality.FACE].report(SensorState.UNAVAILABLE, _REPEATING)
        else:
            self._put(Modality.FACE, Frame(at_s, pixels), now_s)

    def _stamp(self, modality: Modality, header: Header, now_s: float) -> float:
        self.delivered = True
        self._due_s[modality] = now_s + STALL_S
        self._why_silent[modality], self._awaited_s[modality] = _SILENT[modality], now_s
        self._useful_s.setdefault(modality, now_s)
        own, other = self._timelines[modality], self._timelines.get(modality.other)
        # On one clock, whichever of the two arrives later has been longer on its way.
        lag_s = 0.0
        if other and own.offset_s is not None and other.offset_s is not None:
            lag_s = own.offset_s - other.offset_s
        return own.stamp(header["stream_s"], header["arrived_s"], lag_s * (0 < lag_s < _MAX_SKEW_S))

    def _put(self, modality: Modality, event: Frame | Sound, now_s: float) -> None:
        self._useful_s[modality] = now_s
        self._outlets[modality].put(event)

    def _do_without(self, modality: Modality, offered: bool, what: str) -> None:
        if modality in self._due_s and not offered:
            del self._due_s[modality]
            detail = f"The stream has no {what}. Switch it on in the camera or its server."
            self._outlets[modality].report(SensorState.UNAVAILABLE, detail)
