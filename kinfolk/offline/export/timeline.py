"""An index as one HTML page that needs nothing else: no script, no font, no linked picture."""

import base64
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import PurePath
from string import Template

from kinfolk.offline.diarization import Span
from kinfolk.offline.index import Index, Role, Stretch, clock

_PIXELS_A_SECOND = 6
_MAX_WIDTH_PX = 4000
"""A timeline fills the page, and scrolls sideways if it needs more."""
_TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)
_TICK_PX = 120
_LEAST_TICKS = 6
_HUES = (212, 24, 150, 288, 345, 48, 182, 98)


def as_html(index: Index) -> str:
    page = Template(files(__package__).joinpath("timeline.html").read_text("utf-8"))
    duration_s = max(index.duration_s, 1.0)
    width_px = min(round(duration_s * _PIXELS_A_SECOND), _MAX_WIDTH_PX)
    ticks = max(width_px / _TICK_PX, _LEAST_TICKS)
    step_s = next((s for s in _TICK_STEPS_S if s * ticks >= duration_s), _TICK_STEPS_S[-1])
    roles = sorted(index.roles, key=lambda role: role.person is None)
    known = sum(role.person is not None for role in index.roles)
    return page.substitute(
        title=escape(PurePath(index.file).name),
        summary=f"{clock(index.duration_s)} · {known} known · {len(index.roles) - known} unknown",
        damage=f'<p class="damage">{escape(index.damage)}</p>' if index.damage else "",
        width=width_px,
        ticks="".join(
            f'<span style="left:{at_s / duration_s:.3%}">{clock(at_s).removesuffix(".0")}</span>'
            for at_s in range(0, int(duration_s - step_s / 2) + 1, step_s)
        ),
        lanes="\n".join(_lane(role, i, duration_s) for i, role in enumerate(roles))
        or '<p class="nobody">No face and no speech was found.</p>',
        rows="\n".join(map(_row, index.stretches())),
    )


def _lane(role: Role, number: int, duration_s: float) -> str:
    def bar(span: Span, kind: str) -> str:
        left, right = span.start_s / duration_s, span.end_s / duration_s
        place = f"left:{left:.3%};width:{right - left:.3%}"
        title = f"{role.label}, {kind} from {clock(span.start_s)} to {clock(span.end_s)}"
        return f'<div class="{kind}" style="{place}" title="{escape(title)}">{_picture(span)}</div>'

    bars = [bar(span, "seen") for span in role.seen]
    bars += [bar(span, "speaking") for span in role.speaking]
    longest = max(role.seen, key=lambda span: span.end_s - span.start_s, default=None)
    thumbnail = _picture(longest) if longest else '<span class="unseen">voice</span>'
    colour = "--chroma:0%" if role.person is None else f"--hue:{_HUES[number % len(_HUES)]}"
    return (
        f'<section class="lane" style="{colour}"><header>{thumbnail}<div>'
        f"<h3><bdi>{escape(role.label)}</bdi></h3>"
        f"<small>seen {_total(role.seen)}<br>speaks {_total(role.speaking)}</small></div></header>"
        f'<div class="track">{"".join(bars)}</div></section>'
    )


def _picture(span: Span) -> str:
    encoded = base64.b64encode(span.thumbnail).decode()
    return f'<img alt="" src="data:image/jpeg;base64,{encoded}">' if encoded else ""


def _total(spans: Sequence[Span]) -> str:
    return clock(sum(span.end_s - span.start_s for span in spans))


def _row(stretch: Stretch) -> str:
    return f"<tr>{''.join(f'<td><bdi>{escape(cell)}</bdi></td>' for cell in stretch.cells())}</tr>"
