"""What a command says on standard error while it works. Text is never markup."""

import sys
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TypeVar

from kinfolk.library_mode import is_library

Item = TypeVar("Item")


def note(text: str) -> None:
    if not is_library():
        print(harmless(text), file=sys.stderr, flush=True)


def harmless(text: str) -> str:
    """Spell out the control characters that a file's name could use to steer a terminal."""
    return "".join(
        ascii(c)[1:-1] if c != "\n" and unicodedata.category(c) in ("Cc", "Cs") else c for c in text
    )


def track(items: Sequence[Item], description: str) -> Iterator[Item]:
    """Pass the items through, with a progress bar on a terminal, or else one line."""
    if is_library() or not sys.stderr.isatty():
        note(f"{description} ({len(items)})...")
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    yield from track(items, escape(description), console=Console(stderr=True), transient=True)
