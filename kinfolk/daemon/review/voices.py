"""Which voice belongs to an unknown face: the one that its lips follow, again and again."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from kinfolk.calibration import Calibration
from kinfolk.daemon.review.group import MAX_CLIPS, likeness
from kinfolk.store.kept import Snippet
from kinfolk.values import Capture, Vector

_MAX_VOICES = 3
_MAX_REST_S = 30
_MISSES_REMEMBERED = 32


@dataclass(eq=False)
class _Voice:
    embeddings: list[Vector] = field(default_factory=list)
    snippets: list[Snippet] = field(default_factory=list)


class VoiceSearch:
    """The talking check passes a television now and then, but fails it far more often."""

    def __init__(self) -> None:
        self.due_s = 0.0
        """The check is costly, so a face that keeps silent is checked less and less often."""
        self._voices: deque[_Voice] = deque(maxlen=_MAX_VOICES)
        self._missed: deque[Vector] = deque(maxlen=_MISSES_REMEMBERED)
        self._misses_in_a_row = 0

    @property
    def snippets(self) -> list[Snippet]:
        return [snippet for voice in self._voices for snippet in voice.snippets]

    def miss(self, capture: Capture, at_s: float) -> None:
        """Note speech that the lips did not follow."""
        self._missed.append(capture.embedding)
        self._misses_in_a_row += 1
        self.due_s = at_s + min(self._misses_in_a_row - 1, _MAX_REST_S)

    def hit(self, capture: Capture, calibration: Calibration) -> Sequence[Snippet]:
        """Note speech that the lips followed. Return the face's clips, once its voice is plain."""
        self._misses_in_a_row = 0
        bar = calibration.name_similarity
        for voice in self._voices:
            if likeness(voice.embeddings, capture.embedding, calibration).min() >= bar:
                break
        else:
            self._voices.append(voice := _Voice())
        voice.embeddings.append(capture.embedding)
        voice.snippets = [*voice.snippets[1 - MAX_CLIPS :], Snippet.of(capture)]
        missed = likeness([*self._missed, capture.embedding], capture.embedding, calibration)[:-1]
        misses = int((missed >= calibration.same_similarity).sum())
        return voice.snippets if len(voice.embeddings) >= max(MAX_CLIPS, misses) else ()
