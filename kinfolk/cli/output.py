"""Results on standard output, and everything else on standard error. Text is never markup."""

import json
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def emit(fields: object) -> None:
    """Print one line of JSON."""
    print(json.dumps(fields), flush=True)


def say(text: str) -> None:
    print(harmless(text), flush=True)


def note(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def harmless(text: str) -> str:
    """Spell out the control characters that a file's name could use to steer a terminal."""
    return "".join(
        ascii(c)[1:-1] if c != "\n" and unicodedata.category(c) in ("Cc", "Cs") else c for c in text
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [[harmless(str(cell)).replace("\n", "\\n") for cell in r] for r in (headings, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (c + " " * (w - _width(c)) for c, w in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())


def listing(
    items: Sequence[Item],
    json: bool,
    headings: Sequence[str],
    row: Callable[[Item], Sequence[object]],
    if_empty: Callable[[], None],
) -> None:
    """Print a line of JSON for each item, or else a table, or say why there is nothing."""
    if json:
        for item in items:
            emit(item)
    elif items:
        table(headings, map(row, items))
    else:
        if_empty()


def person(name: str | None) -> str:
    """The brackets tell someone unknown from a member who is called Unknown."""
    return "(someone unknown)" if name is None else name


def when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def track(items: Sequence[Item], description: str) -> Iterator[Item]:
    """Pass the items through, with a progress bar on a terminal, or else one line."""
    if not sys.stderr.isatty():
        note(f"{description} ({len(items)})...")
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    yield from track(items, escape(description), console=Console(stderr=True), transient=True)


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )
