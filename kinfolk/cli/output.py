"""Results on standard output. Text is never markup."""

import json
import time
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from kinfolk.app.notices import Item, harmless


def emit(fields: object) -> None:
    """Print one line of JSON."""
    print(json.dumps(fields), flush=True)


def say(text: str) -> None:
    print(harmless(text), flush=True)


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


def happening(event: Mapping[str, Any]) -> str:
    reason = f" ({event['reason'].replace('_', ' ')})" if "reason" in event else ""
    if event["event"] == "occupied":
        return f"{event['room']}: occupied (by {event['held_by']})"
    if event["event"] == "vacated":
        return f"{event['room']}: not occupied{reason}"
    what = {"present": "is here"}.get(event["event"], event["event"])
    card = f" (card {event['card']})" if event["event"] == "arrived" and event.get("card") else ""
    return f"{event['room']}: {person(event['person'])} {what}{reason}{card}"


def when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )
