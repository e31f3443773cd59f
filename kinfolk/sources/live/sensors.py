"""A room's camera and microphone, each source on a thread of its own."""

import logging
import threading
from collections.abc import Mapping
from contextlib import suppress

from kinfolk import clock
from kinfolk.sensing.events import SensorState
from kinfolk.settings import Room
from kinfolk.sources.live.addresses import SourceKind, kind_of
from kinfolk.sources.live.capture import LAST_RETRY_S, CaptureLoop
from kinfolk.sources.live.children.pace import Attention
from kinfolk.sources.live.inbox import Inbox
from kinfolk.sources.live.outlet import Outlet
from kinfolk.sources.live.playback import play
from kinfolk.sources.live.stop_signal import Stop, Stopped
from kinfolk.words import Modality

_CLOSE_S = 1.2

log = logging.getLogger(__name__)


class Sensors:
    """Starts at once and keeps trying for ever. Each sensor reports through SensorChange events."""

    def __init__(self, room: Room, inbox: Inbox) -> None:
        self._stop = Stop()
        feeds: dict[tuple[str, SourceKind, Modality | None], dict[Modality, Outlet]] = {}
        for modality, source in room.sources.items():
            kind = kind_of(source, modality)
            # A stream or a file that is named twice is opened once, and so stays in step.
            feed = source, kind, modality if kind is SourceKind.DEVICE else None
            feeds.setdefault(feed, {})[modality] = Outlet(room.name, modality, source, inbox)
        self._outlets = [outlet for outlets in feeds.values() for outlet in outlets.values()]
        self._threads = [
            threading.Thread(
                target=self._feed, args=(source, kind, outlets), name="sensor", daemon=True
            )
            for (source, kind, _), outlets in feeds.items()
        ]
        for thread in self._threads:
            thread.start()

    def attend(self, attention: Attention) -> None:
        for outlet in self._outlets:
            outlet.attend(attention)

    def expect_sound(self, due_s: float) -> None:
        """Sound may be gathered until then, since each hand-over wakes two threads."""
        for outlet in self._outlets:
            if expect_sound := outlet.expect_sound:
                expect_sound(due_s)

    def close(self) -> None:
        """Return when the devices are released."""
        threads, self._threads = self._threads, []
        if threads:
            self._stop.set()
        deadline_s = clock.now_s() + _CLOSE_S
        for thread in threads:
            thread.join(max(deadline_s - clock.now_s(), 0))
        if not any(thread.is_alive() for thread in threads):
            self._stop.close()

    def _feed(self, source: str, kind: SourceKind, outlets: Mapping[Modality, Outlet]) -> None:
        with suppress(Stopped):
            while True:
                try:
                    if kind is SourceKind.FILE:
                        return play(source, outlets, self._stop)
                    CaptureLoop(source, kind, outlets, self._stop).run()
                except Exception as error:  # No fault in one spell may end the sensor for good.
                    log.debug("A capture failed.", exc_info=True)
                    for outlet in outlets.values():
                        detail = f"The capture failed with {type(error).__name__}."
                        outlet.report(SensorState.UNAVAILABLE, detail)
                    self._stop.sleep(LAST_RETRY_S)
