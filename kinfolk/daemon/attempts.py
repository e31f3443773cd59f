"""Work whose failure the daemon outlives."""

import logging
import math
from collections.abc import Callable

from kinfolk.clock import now_s
from kinfolk.errors import KinfolkError

log = logging.getLogger(__name__)

LOG_AGAIN_AFTER_S = 86_400


class Attempts:
    """Logs a failure once a day, rather than each time that it recurs."""

    def __init__(self) -> None:
        self._logged_s: dict[object, float] = {}

    def __call__(self, what: str, work: Callable[[], object]) -> bool:
        """Return whether the work succeeded."""
        try:
            work()
        except Exception as error:
            if self._is_due((what, type(error))):
                exc_info = not isinstance(error, KinfolkError)
                log.error("%s failed: %s", what, error, exc_info=exc_info)
            return False
        return True

    def warn(self, text: str) -> None:
        if self._is_due(text):
            log.warning("%s", text)

    def _is_due(self, subject: object) -> bool:
        if due := now_s() - self._logged_s.get(subject, -math.inf) >= LOG_AGAIN_AFTER_S:
            self._logged_s[subject] = now_s()
        return due
