"""What a check found."""

from dataclasses import dataclass
from enum import StrEnum


class Result(StrEnum):
    OK = "ok"
    NOTE = "note"
    """Worth knowing, and no fault."""
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    check: str
    result: Result
    detail: str
    """For a failure, this also says what to do."""
    room: str | None = None
