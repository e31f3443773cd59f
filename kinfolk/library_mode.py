"""Whether Kinfolk is a guest in another program, whose terminal and process are not its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_library: ContextVar[bool] = ContextVar("is_library", default=False)


@contextmanager
def as_library() -> Iterator[None]:
    """What this thread does inside the block prints nothing, and sets nothing process-wide."""
    token = _is_library.set(True)
    try:
        yield
    finally:
        _is_library.reset(token)


def is_library() -> bool:
    return _is_library.get()
