"""A voice satellite's command, as events of its room."""

from dataclasses import dataclass

from kinfolk.sensing.audio.utterances import Spoken


@dataclass(frozen=True)
class CommandUnderWay:
    """The satellite has been listening since `began_s`. The room's microphone hears the same."""

    at_s: float
    began_s: float


@dataclass(frozen=True, eq=False)
class VoiceCommand:
    """All that was said to the satellite, segmented and embedded."""

    at_s: float
    whole: Spoken
    """The parts pooled, for naming."""
    parts: tuple[Spoken, ...]
    """For learning."""
