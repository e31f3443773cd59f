"""Passing events on to whoever has asked for them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

log = logging.getLogger(__name__)

Told = TypeVar("Told")


class Listeners(Generic[Told]):
    """Listeners are called on the thread that tells."""

    def __init__(self) -> None:
        self._listeners: dict[object, Callable[[Told], object]] = {}

    @contextmanager
    def listening(self, listener: Callable[[Told], object]) -> Iterator[None]:
        self._listeners[token := object()] = listener
        try:
            yield
        finally:
            del self._listeners[token]

    def tell(self, event: Told) -> None:
        for listener in list(self._listeners.values()):
            try:
                listener(event)
            except Exception:
                log.exception("A listener failed")
