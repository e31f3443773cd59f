"""Failures that a user can act on. Each message says what happened and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from kinfolk.installation import how_to_add, how_to_start

NOT_RUNNING = "Kinfolk is not running.", how_to_start()


class KinfolkError(Exception):
    """A failure that is shown as its message alone, with no traceback."""

    http_status = 500

    def __init__(self, plain: str = "", terminal_hint: str = "") -> None:
        """`terminal_hint` names commands and options, which are of no use on the page."""
        super().__init__(f"{plain} {terminal_hint}".strip())
        self.plain, self.terminal_hint = plain, terminal_hint


class BadInputError(KinfolkError):
    """A file, a name or a setting cannot be used. The message names it and the cause."""

    http_status = 400


class NotFoundError(KinfolkError):
    """No such person, sample, room or change."""

    http_status = 404


class RefusedError(KinfolkError):
    """A well-formed request that would do harm, or that lies past a limit."""

    http_status = 409


class LookalikeError(RefusedError):
    """A newcomer is taken for a member. Saying that they are a twin overrules it."""


class DeniedError(KinfolkError):
    """The caller lacks the right."""

    http_status = 403


class UnavailableError(KinfolkError):
    """A model, a sensor, a library or the daemon cannot be had."""

    http_status = 503


class UnresponsiveError(UnavailableError):
    """The daemon is there, but frozen."""


class StoreError(KinfolkError):
    """The store cannot be read or written. Nothing was changed."""


class DamagedStoreError(StoreError):
    """The store is not whole. It is never written to."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of an optional library into the command that adds it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UnavailableError(f"{purpose} needs {error.name}.", how_to_add(extra)) from error
