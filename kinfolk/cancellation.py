"""Stopping an operation whose caller has gone, before it stores anything."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from kinfolk.errors import RefusedError

_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


@contextmanager
def cancellable(is_cancelled: Callable[[], bool]) -> Iterator[None]:
    """Let `stop_if_cancelled` end the work that this thread does inside the block. Blocks nest."""
    outer = _is_cancelled.get()
    token = _is_cancelled.set(lambda: outer() or is_cancelled())
    try:
        yield
    finally:
        _is_cancelled.reset(token)


def stop_if_cancelled() -> None:
    """Long work calls this as it goes, and every change calls it before it commits."""
    if _is_cancelled.get()():
        raise RefusedError("Cancelled. Nothing was stored.")
