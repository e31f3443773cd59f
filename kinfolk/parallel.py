"""Putting a second core to use. The networks and the decoders let go of the interpreter."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Protocol, TypeVar

Result = TypeVar("Result")

MAX_THREADS = 2
"""Each further one may hold 150 MB while it searches a large photo."""


class Submit(Protocol):
    def __call__(self, work: Callable[[], Result], /) -> Future[Result]: ...


@contextmanager
def side_threads(count: int = MAX_THREADS) -> Iterator[Submit]:
    """Work is cancelled along with its caller's. What has not begun by the end is dropped."""
    pool = ThreadPoolExecutor(min(count, len(os.sched_getaffinity(0))))
    try:
        yield lambda work: pool.submit(copy_context().run, work)
    finally:
        pool.shutdown(cancel_futures=True)
