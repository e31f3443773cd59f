"""Guided sittings, which the page's server holds while the page asks how they stand.

A phone drops its connection when its screen locks, and a proxy may hold back a streamed answer.
So no sitting hangs on one request. One that nobody asks about ends, and stores nothing.
"""

import logging
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from kinfolk.cancellation import cancellable, stop_if_cancelled
from kinfolk.clock import now_s
from kinfolk.enrollment.progress import Stage
from kinfolk.errors import BadInputError, KinfolkError, NotFoundError, RefusedError
from kinfolk.settings import NO_SENSOR

log = logging.getLogger(__name__)

UNWATCHED_S = 20.0
"""Time to unlock a phone. Longer, and a room records for longer after its user has gone."""
MAX_SITTINGS = 32
"""Ended ones are kept, for a phone that wakes up later, until their place is needed."""
_ENDS_WITHIN_S = 10.0
_UNWATCHED = (
    "The enrollment ended because this page lost touch with it, and nothing was stored. "
    "Keep the page open and the screen on."
)

Ask = Callable[[str, Mapping[str, Any]], Any]


class SittingRequest(BaseModel):
    """It can name a room, but no sensor."""

    model_config = ConfigDict(extra="forbid")

    name: str
    room: str
    way: Literal["sensors", "microphone", "satellite"] = "sensors"
    twin: bool = False

    def operation(self) -> tuple[str, dict[str, Any]]:
        arguments = self.model_dump(exclude={"way"})
        if self.way == "satellite":
            return "satellites.enroll", arguments
        camera = NO_SENSOR if self.way == "microphone" else None
        return "enrolling.guide", arguments | {"camera": camera, "jpeg": True}


class HeldSitting:
    def __init__(
        self,
        ask: Ask,
        request: SittingRequest,
        clock: Callable[[], float],
        is_shut_out: Callable[[], bool],
    ) -> None:
        self._ask, self._request, self._clock = ask, request, clock
        self._is_shut_out = is_shut_out
        self._state: dict[str, Any] = {"progress": None}
        self._watched_s = clock()
        self._is_cancelled = self._is_unwatched = self._should_finish = False
        self._thread = threading.Thread(target=self._hold, name="sitting", daemon=True)
        self._thread.start()

    @property
    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    def look(self) -> dict[str, Any]:
        """Return its `progress`, or once it has ended, either `enrolled` or `failure`."""
        self._watched_s = self._clock()
        return self._state

    def finish(self) -> dict[str, Any]:
        """Have it end early, and keep what it has."""
        self._should_finish = True
        return self.look()

    def cancel(self) -> dict[str, Any]:
        """Wait for its end, so that the answer says whether this came too late."""
        self._is_cancelled = True
        self._thread.join(_ENDS_WITHIN_S)
        return self._state

    def _is_unwanted(self) -> bool:
        self._is_unwatched |= self._clock() - self._watched_s > UNWATCHED_S
        return self._is_cancelled or self._is_unwatched or self._is_shut_out()

    def _hold(self) -> None:
        try:
            with cancellable(self._is_unwanted):
                self._state = {"enrolled": self._follow()}
        except KinfolkError as error:
            message = _UNWATCHED if self._is_unwatched else error.plain
            self._state = {"failure": {"message": message, "kind": type(error).__name__}}
        except Exception:
            log.exception("A sitting failed")
            self._state = {"failure": {"message": "Something went wrong. Kinfolk's log says more."}}

    def _follow(self) -> Any:
        with closing(self._ask(*self._request.operation())) as items:
            for item in items:
                if "step" not in item:
                    return item
                self._state = {"progress": item}
                # From its last step on, a daemon in another process may already have stored it.
                if item["step"] != Stage.DONE:
                    stop_if_cancelled()
                    if self._should_finish:
                        self._should_finish = False
                        self._ask("enrolling.stop", {"room": self._request.room})
        raise AssertionError("A sitting ends with its result.")


class Sittings:
    """For the event loop's thread."""

    def __init__(self, ask: Ask, clock: Callable[[], float] = now_s) -> None:
        self._ask, self._clock = ask, clock
        self._held: dict[str, HeldSitting] = {}

    def begin(self, arguments: object, is_shut_out: Callable[[], bool] = lambda: False) -> str:
        """Return its id. Whatever refuses it from here on is told as its `failure`.

        It ends, and stores nothing, once whoever began it `is_shut_out`.
        """
        try:
            request = SittingRequest.model_validate(arguments)
        except ValidationError:
            raise BadInputError("A sitting takes a name and a room, and no sensor.") from None
        if len(self._held) == MAX_SITTINGS:
            oldest = next((id for id, held in self._held.items() if held.has_ended), None)
            if oldest is None:
                raise RefusedError("Too many people are being enrolled. Wait until one is done.")
            del self._held[oldest]
        sitting = HeldSitting(self._ask, request, self._clock, is_shut_out)
        self._held[id := secrets.token_hex(16)] = sitting
        return id

    def find(self, id: str) -> HeldSitting:
        if id not in self._held:
            raise NotFoundError(
                "Kinfolk has started afresh, and that ended the enrollment. People shows whether "
                "it was stored."
            )
        return self._held[id]
