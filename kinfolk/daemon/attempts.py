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
        self._logged_s: dict[tuple[str, type], float] = {}

    def __call__(self, what: str, work: Callable[[], object]) -> bool:
        """Return whether the work succeeded."""
        try:
            work()
        except Exception as error:
            failure = (what, type(error))
            if now_s() - self._logged_s.get(failure, -math.inf) >= LOG_AGAIN_AFTER_S:
                self._logged_s[failure] = now_s()
                log.error(
                    "%s failed: %s", what, error, exc_info=not isinstance(error, KinfolkError)
                )
            return False
        return True
