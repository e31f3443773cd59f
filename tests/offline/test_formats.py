"""Each format is read back by a program that shares no code with the writer."""

import csv
import json
import re
import shutil
import subprocess

import av
import cv2
import numpy as np
import pytest

from kinfolk.offline.diarization import Span, UnknownPerson
from kinfolk.offline.export.formats import FORMATS
from kinfolk.offline.index import Index, roles_of
from tests.support.browser import Browser
from tests.support.vectors import FACE, VOICE

NAMES = [
    *("Zoë", "李明", "O'Brien", 'Mary "Jo", Jr', "Mary Ann", "Mary_Ann", "a/b", "#1", "<NA>"),
    *("=1+1", "+1", "-1", "@SUM(A1)", "<b>", "<script>alert(1)</script>", '"><img src=x>'),
    *("{\\an8}", "a\\Nb", "R&amp;B", "0:00:01,000 --> 0:00:02,000", "$title", "; x"),
]
THUMBNAIL = cv2.imencode(".jpg", np.full((72, 72, 3), 128, np.uint8))[1].tobytes()
SPANS = [
    Span(str(i), modality, 200.0 * i + 1, 200.0 * i + 2.5, 0.9, THUMBNAIL * (modality is FACE))
    for i in range(len(NAMES))
    for modality in (FACE, VOICE)
]
INDEX = Index(
    "<i>my film.mp4", 4500, roles_of(SPANS, dict(zip(map(str, range(99)), NAMES, strict=False)))
)
TIMES = [(200.0 * i + 1, 200.0 * i + 2.5) for i in range(len(NAMES))]


def written(tmp_path, suffix, index=INDEX):
    path = tmp_path / f"index{suffix}"
    path.write_bytes(FORMATS[suffix](index).encode())
    return path


def subtitles(path):
    """FFmpeg turns markup into {commands}, so that none being left shows that there was none."""
    with av.open(str(path)) as file:
        packets = [packet for packet in file.demux() if packet.size]
        return [
            (
                float(packet.pts * packet.time_base),
                float((packet.pts + packet.duration) * packet.time_base),
                packet.decode()[0].ass.decode().split(",", 8)[8],
            )
            for packet in packets
        ]


def test_csv_keeps_names_whole_and_starts_no_formula(tmp_path):
    with written(tmp_path, ".csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["person"].removeprefix("'") for row in rows] == NAMES
    assert [(float(row["start"]), float(row["end"])) for row in rows] == TIMES
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())


def test_json_holds_the_fields_of_the_contract(tmp_path):
    rows = json.loads(written(tmp_path, ".json").read_bytes())
    assert [row["person"] for row in rows] == NAMES
    fields = {"start": 1, "end": 2.5, "seen": True, "speaking": True, "confidence": 0.9}
    assert rows[0] == {"person": "Zoë", "label": "Zoë", **fields}


@pytest.mark.parametrize("suffix", [".vtt", ".srt"])
def test_ffmpeg_reads_subtitles_with_names_as_text(tmp_path, suffix):
    cues = subtitles(written(tmp_path, suffix))
    assert [(start_s, end_s) for start_s, end_s, _ in cues] == TIMES
    shown = [text.replace("\u2060", "").replace("\\{{}", "{") for *_, text in cues]
    assert shown == [f"{name} (speaking)" for name in NAMES]


def test_a_subtitle_lists_everybody_and_changes_when_anyone_does(tmp_path):
    spans = [Span("a", FACE, 0, 4, 1), Span(UnknownPerson(VOICE, 0), VOICE, 1, 3, 0)]
    cues = subtitles(written(tmp_path, ".srt", Index("x", 4, roles_of(spans, {"a": "Ada"}))))
    assert cues == [
        (0, 1, "Ada (on screen)"),
        (1, 3, "Ada (on screen)\\NUnknown 1 (speaking, not seen)"),
        (3, 4, "Ada (on screen)"),
    ]


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs Debian's sctk")
def test_nists_scorer_reads_rttm_with_every_name_a_speaker_of_its_own(tmp_path):
    reference = tmp_path / "reference.rttm"
    path = written(tmp_path, ".rttm")
    recording = path.read_text().split()[1]
    reference.write_text(
        "".join(
            f"SPEAKER {recording} 1 {start_s} {end_s - start_s} <NA> <NA> s{i} <NA> <NA>\n"
            for i, (start_s, end_s) in enumerate(TIMES)
        )
    )
    report = subprocess.check_output(["sctk", "md-eval", "-r", reference, "-s", path], text=True)
    assert re.search(r"SCORED SPEAKER TIME = +([\d.]+)", report)[1] == f"{1.5 * len(NAMES):.2f}"
    assert "OVERALL SPEAKER DIARIZATION ERROR = 0.00" in report


def test_chromium_shows_the_timeline_with_names_as_text_and_fetches_nothing(tmp_path):
    browser = Browser()
    try:
        browser.look(width=390)
        browser.open(written(tmp_path, ".html").as_uri())
        texts = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        assert browser.run(texts, "h3") == browser.run(texts, "td:nth-child(3)") == NAMES
        assert browser.run(texts, "h1") == ["Who is in <i>my film.mp4"]
        widths = browser.run("return [...document.images].map((image) => image.naturalWidth)")
        assert widths == [72] * 2 * len(NAMES)
        assert browser.run("return performance.getEntriesByType('resource').length") == 0
        assert browser.run("return document.documentElement.scrollWidth") <= 390
        assert browser.complaints() == []
    finally:
        browser.close()
