"""Errors from the test's side: in a network of this process, or in a method of the real daemon."""

import sys
from contextlib import contextmanager

from tests.support.servers import wait_for

_SCRIPT = """
import os, pkgutil
from kinfolk.cli.main import main

def break_while_exists(owner, method, flag):
    real = getattr(owner, method)
    def broken(*arguments, **options):
        if os.path.exists(flag):
            raise RuntimeError("injected")
        return real(*arguments, **options)
    setattr(owner, method, broken)

for target, flag in {flags!r}.items():
    owner, _, method = target.rpartition(".")
    break_while_exists(pkgutil.resolve_name(owner), method, flag)
main()
"""


def breakable(kinfolk, *targets):
    """Return a file for each method. While it exists, the method raises in spawned commands."""
    flags = [kinfolk.log.with_name(f"broken {target}") for target in targets]
    script = _SCRIPT.format(flags=dict(zip(targets, map(str, flags), strict=True)))
    kinfolk.command = [sys.executable, "-c", script]
    return flags


class Breakable:
    """Stands in for a network, and fails the next `failures` calls of one method."""

    def __init__(self, network, method):
        self._network, self._method = network, method
        self.failures = 0

    def __getattr__(self, name):
        if name == self._method and self.failures > 0:
            self.failures -= 1
            raise RuntimeError("injected")
        return getattr(self._network, name)


_HANGING = """
import os, time
from kinfolk.cli.main import main
from kinfolk.pipeline.pipeline import Pipeline

def step(pipeline, event, real=Pipeline.step):
    while os.path.exists({flag!r}):
        open({flag!r} + " reached", "w").close()
        time.sleep(0.05)
    return real(pipeline, event)

Pipeline.step = step
main()
"""


def hangable(kinfolk):
    """Return a context manager in which a spawned daemon's pipeline is stuck in a step."""
    flag, reached = (kinfolk.log.with_name(name) for name in ("hung", "hung reached"))
    kinfolk.command = [sys.executable, "-c", _HANGING.format(flag=str(flag))]

    @contextmanager
    def hung():
        reached.unlink(missing_ok=True)
        flag.touch()
        try:
            wait_for(reached.exists, "the pipeline to hang")
            yield
        finally:
            flag.unlink()

    return hung
