"""Notices that the pipeline has stopped, as it does inside a native call that never returns."""

from kinfolk.errors import UnresponsiveError

LOOK_EVERY_S = 0.5
STALLED_AFTER_S = 10.0
"""A step takes under a second. Lowering this risks taking an overloaded machine for a stall."""
GIVE_UP_AFTER_S = 60.0
"""As long as the service's watchdog waits. Nothing but a new process frees a stuck thread."""


class StallWatch:
    """Counts its own looks and reads no clock.

    So no time counts in which the watcher could not run either: a suspend, a stopped process, a
    starved machine, or a refit that holds the interpreter.
    """

    def __init__(self) -> None:
        self._silent_s = 0.0

    @property
    def is_stalled(self) -> bool:
        return self._silent_s >= STALLED_AFTER_S

    def beat(self) -> None:
        """For the pipeline, whenever it has finished something."""
        self._silent_s = 0.0

    def look(self) -> None:
        """For another thread, every LOOK_EVERY_S. Raises once the stall has lasted too long."""
        self._silent_s += LOOK_EVERY_S
        if self._silent_s >= GIVE_UP_AFTER_S:
            raise UnresponsiveError(f"Recognition has been stuck for {GIVE_UP_AFTER_S:.0f} s.")
