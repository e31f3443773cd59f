"""Which voice belongs to an unknown face: the one that its lips follow, again and again."""

from collections import deque
from itertools import compress

from kinfolk.arbiter.recognition.likeness import likeness
from kinfolk.calibration import Calibration
from kinfolk.daemon.review.group import MAX_CLIPS
from kinfolk.store.kept import Snippet
from kinfolk.values import Capture, Vector

_CHECKS_REMEMBERED = 32
_MAX_REST_S = 30


class VoiceSearch:
    """The synchrony check passes a television now and then, but fails it far more often."""

    def __init__(self) -> None:
        self.due_s = 0.0
        """The check is costly, so a face that keeps silent is checked less and less often."""
        self.snippets: deque[Snippet] = deque(maxlen=2 * MAX_CLIPS)
        self._hits: deque[Vector] = deque(maxlen=2 * MAX_CLIPS)
        self._checked: deque[Vector] = deque(maxlen=_CHECKS_REMEMBERED)
        self._passed: deque[bool] = deque(maxlen=_CHECKS_REMEMBERED)
        self._rest_s = 0

    def miss(self, capture: Capture, at_s: float) -> None:
        """Note speech that the lips did not follow."""
        self._checked.append(capture.embedding)
        self._passed.append(False)
        self.due_s = at_s + self._rest_s
        self._rest_s = min(self._rest_s + 1, _MAX_REST_S)

    def hit(self, capture: Capture, calibration: Calibration) -> list[Snippet]:
        """Note speech that the lips followed. Return the face's clips, once its voice is plain."""
        voice = capture.embedding
        self._checked.append(voice)
        self._passed.append(True)
        self._hits.append(voice)
        self.snippets.append(Snippet.of(capture))
        self._rest_s = 0
        alike = likeness(self._checked, voice, calibration) >= calibration.same_similarity
        record = list(compress(self._passed, alike))
        same = likeness(self._hits, voice, calibration) >= calibration.name_similarity
        clips = list(compress(self.snippets, same))[-MAX_CLIPS:]
        is_plain = len(clips) == MAX_CLIPS and sum(record) >= max(MAX_CLIPS, len(record) / 2)
        return clips if is_plain else []
