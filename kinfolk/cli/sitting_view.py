"""A guided sitting on a terminal: redrawn in place if it can be, and line by line if not."""

import os
import select
import sys
import termios
import tty
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.style import Style
from rich.table import Table
from rich.text import Text

from kinfolk.app.notices import harmless, note

Progress = Mapping[str, Any]

_KEYS = "Press Q to stop early and keep what there is, or Ctrl-C to keep nothing."
_BAR_CELLS = 20
_SHADES = " .:-=+*#%@"
_PREVIEW_NEEDS = (72, 20)
"""Columns and rows."""


class View:
    def __init__(self, show: Callable[[Progress], None], keyboard: int | None) -> None:
        self.show = show
        self._keyboard = keyboard

    def wants_to_stop(self) -> bool:
        if self._keyboard is None or not select.select([self._keyboard], [], [], 0)[0]:
            return False
        return b"q" in os.read(self._keyboard, 1024).lower()


@contextmanager
def sitting_view() -> Iterator[View]:
    console = Console(stderr=True, highlight=False)
    with ExitStack() as stack:
        keyboard = stack.enter_context(_keyboard())
        if not console.is_interactive:
            note(_KEYS if keyboard is not None else "Press Ctrl-C to stop and keep nothing.")
            yield View(_Lines().show, keyboard)
            return
        live = Live(console=console, auto_refresh=False, transient=True)

        def redraw(progress: Progress) -> None:
            live.start()  # Not sooner: a download of the models has a display of its own.
            live.update(_screen(progress, console), refresh=True)

        stack.callback(live.stop)
        yield View(redraw, keyboard)


@contextmanager
def _keyboard() -> Iterator[int | None]:
    """Keep keys from being echoed into the display, and drop those that were typed ahead."""
    if not sys.stdin.isatty() or _is_in_background():
        yield None
        return
    keyboard = sys.stdin.fileno()
    before = termios.tcgetattr(keyboard)
    try:
        tty.setcbreak(keyboard)
        yield keyboard
    finally:
        termios.tcsetattr(keyboard, termios.TCSAFLUSH, before)


def _is_in_background() -> bool:
    """There, as under `timeout`, touching the terminal would suspend the command."""
    with suppress(OSError):
        return os.tcgetpgrp(sys.stdin.fileno()) != os.getpgrp()
    return False


class _Lines:
    """Prints each thing when it becomes true. Advice that comes and goes is given once a step."""

    def __init__(self) -> None:
        self._instruction = ""
        self._said: set[str] = set()

    def show(self, progress: Progress) -> None:
        if progress["instruction"] != self._instruction:
            self._instruction = progress["instruction"]
            self._said -= set(progress["advice"])
        lines = [*progress["missing"]]
        lines += [f"Pose taken: {pose}." for pose, made in progress["poses"].items() if made]
        if progress["speech_s"]:
            lines.append(f"Speech: {_speech(progress)}.")
        lines += [progress["instruction"], progress["sentence"] and f"    {progress['sentence']}"]
        for line in filter(None, [*lines, *progress["advice"]]):
            if line not in self._said:
                self._said.add(line)
                note(line)


def _screen(progress: Progress, console: Console) -> RenderableType:
    plain = console.options.ascii_only
    status = [Text(progress["instruction"], "bold")]
    if progress["sentence"]:
        status.append(Text(progress["sentence"], "bold cyan"))
    status.append(Text())
    if wanted_s := progress["wanted_speech_s"]:
        bar = _bar(progress["speech_s"] / wanted_s, "green", plain)
        status.append(Text.assemble("Speech ", bar, f" {_speech(progress)}"))
    if progress["level"] is not None:
        status.append(Text.assemble("Level  ", _bar(progress["level"], "cyan", plain)))
    if poses := progress["poses"]:
        tick = "+" if plain else "✓"
        marks = (Text(tick + p, "green") if made else Text(p, "dim") for p, made in poses.items())
        status.append(Text("Poses  ") + Text(" ").join(marks))
    status.append(Text())
    status += [Text(harmless(advice), "bold yellow") for advice in progress["advice"]]
    status += [Text(harmless(missing), "dim") for missing in progress["missing"]]
    columns = Table.grid(padding=(0, 2))
    fits = console.width >= _PREVIEW_NEEDS[0] and console.height >= _PREVIEW_NEEDS[1]
    if progress["preview"] and fits:
        columns.add_column(no_wrap=True, width=len(progress["preview"][0]) // 6)
        colour = console.color_system in ("256", "truecolor") and not (console.no_color or plain)
        columns.add_row(_picture(progress["preview"], colour), Group(*status))
    else:
        columns.add_row(Group(*status))
    return Group(columns, Text(_KEYS, "dim"))


def _speech(progress: Progress) -> str:
    return f"{int(progress['speech_s'])} of {progress['wanted_speech_s']:.0f} s"


def _bar(share: float, style: str, plain: bool) -> Text:
    full, empty = "#-" if plain else "█░"
    cells = round(min(share, 1) * _BAR_CELLS)
    return Text.assemble((full * cells, style), (empty * (_BAR_CELLS - cells), "dim"))


def _picture(rows: list[str], colour: bool) -> Text:
    """Each character is two pixels, one above the other."""
    lines = []
    for upper, lower in zip(rows[::2], rows[1::2], strict=True):
        line = Text()
        for at in range(0, len(upper), 6):
            top, bottom = upper[at : at + 6], lower[at : at + 6]
            if colour:
                line.append("▀", Style(color=f"#{top}", bgcolor=f"#{bottom}"))
            else:
                line.append(_SHADES[sum(bytes.fromhex(top + bottom)) * len(_SHADES) // (6 * 256)])
        lines.append(line)
    return Text("\n").join(lines)
