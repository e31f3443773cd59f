"""An index as the text of a file. In every format a name stays text."""

import csv
import html
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, fields
from pathlib import PurePath
from urllib.parse import quote

from kinfolk.offline.export.timeline import as_html
from kinfolk.offline.index import Index, Stretch, sweep

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_WORD_JOINER = "\u2060"


def as_csv(index: Index) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, [field.name for field in fields(Stretch)])
    writer.writeheader()
    for stretch in index.stretches():
        writer.writerow({key: _cell(value) for key, value in asdict(stretch).items()})
    return text.getvalue()


def as_json(index: Index) -> str:
    rows = [asdict(stretch) for stretch in index.stretches()]
    return json.dumps(rows, ensure_ascii=False, indent=1) + "\n"


def as_webvtt(index: Index) -> str:
    cues = (
        f"\n{_clock(start_s, '.')} --> {_clock(end_s, '.')}\n{html.escape(text, quote=False)}\n"
        for start_s, end_s, text in _cues(index)
    )
    return "WEBVTT\n" + "".join(cues)


def as_srt(index: Index) -> str:
    return "".join(
        f"{number}\n{_clock(start_s, ',')} --> {_clock(end_s, ',')}\n{_inert(text)}\n\n"
        for number, (start_s, end_s, text) in enumerate(_cues(index), 1)
    )


def as_rttm(index: Index) -> str:
    """RTTM holds speech alone."""
    recording = _word(PurePath(index.file).stem)
    turns = [(span, role.label) for role in index.roles for span in role.speaking]
    return "".join(
        f"SPEAKER {recording} 1 {span.start_s:.3f} {span.end_s - span.start_s:.3f} "
        f"<NA> <NA> {_word(label)} {span.confidence:.4f} <NA>\n"
        for span, label in sorted(turns, key=lambda turn: turn[0].start_s)
    )


FORMATS: Mapping[str, Callable[[Index], str]] = {
    ".csv": as_csv,
    ".json": as_json,
    ".vtt": as_webvtt,
    ".srt": as_srt,
    ".rttm": as_rttm,
    ".html": as_html,
}


def _cell(value: object) -> object:
    """A spreadsheet takes what follows an apostrophe as text, and never as a formula."""
    if isinstance(value, bool):
        return json.dumps(value)
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _cues(index: Index) -> Iterator[tuple[float, float, str]]:
    """Players show overlapping cues badly, so each lists everybody, and ends at any change."""
    for start_s, end_s, active in sweep({s: (s.start, s.end) for s in index.stretches()}):
        yield start_s, end_s, "\n".join(sorted(f"{s.label} ({s.doing})" for s in active))


def _clock(seconds: float, point: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".replace(".", point)


def _inert(text: str) -> str:
    """SRT has no escapes, so an invisible character breaks up what players take for markup."""
    return re.sub(r"[<{\\&]|--(?=>)", rf"\g<0>{_WORD_JOINER}", text)


def _word(text: str) -> str:
    """RTTM splits at spaces and has no quoting. Percent signs keep different names different."""
    spelt = re.sub(r'[_%";<#]|[^\S ]|[\x00-\x1f]', lambda m: quote(m[0]).replace("_", "%5F"), text)
    return spelt.replace(" ", "_")
