"""The results that only the Python interface needs. The rest are the operations' own."""

from dataclasses import dataclass
from typing import Literal

from kinfolk.pipeline.events import Departure, Presence, Speech


@dataclass(frozen=True, kw_only=True)
class PresenceEvent(Presence):
    event: Literal["present", "arrived", "left"]
    reason: Departure | None = None
    """Why they left."""


@dataclass(frozen=True, kw_only=True)
class SpeechEvent(Speech):
    event: Literal["spoke"]


@dataclass(frozen=True)
class PauseState:
    running: bool
    paused: bool
    paused_until: float | None
    """Unix time, or None if the pause has no set end."""
    paused_for_command: bool
    """`kinfolk pause -- COMMAND` holds a pause, which `resume` cannot end."""
