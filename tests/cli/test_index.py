import subprocess

import pytest

from tests.support import samples
from tests.support.programmes import construct, score
from tests.support.scenes import Scene, empty_room, joined, read_scene, side_by_side


def shot(name, **options):
    return read_scene(samples.video(name, **options)).lasting(4)


def doing(rows, at_s):
    now = (row for row in rows if row["start"] <= at_s < row["end"])
    return {row["label"]: (row["seen"], row["speaking"]) for row in now}


def ffmpeg(source, *options):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options], check=True)
    return options[-1]


def test_cuts_split_screens_voice_overs_and_strangers(enrolled, tmp_path):
    scene = joined(
        side_by_side(shot("Ada"), shot("Eli", talking=False)),
        empty_room(4).with_audio(shot("Ben")),
        shot("Finn"),
        shot("Eli", talking=False).lasting(1.6),
    )
    before = enrolled.home.store_file.read_bytes()
    outputs = [tmp_path / f"index.{kind}" for kind in ("csv", "json", "vtt", "srt", "rttm", "HTML")]
    video = scene.write(tmp_path / "film.mkv")
    rows = enrolled.json("index", video, *(f"--output={path}" for path in outputs))
    assert doing(rows, 2) == {"Ada": (True, True), "Unknown 1": (True, False)}
    assert doing(rows, 6) == {"Ben": (False, True)}
    assert doing(rows, 10) == {"Unknown 2": (True, True)}
    assert doing(rows, 13) == {"Unknown 1": (True, False)}
    assert {row["person"] for row in rows} == {"Ada", "Ben", None}
    assert [row["start"] for row in rows if row["label"] == "Unknown 1"] == [0, 12]
    assert all("Ada" in path.read_text() for path in outputs)
    assert enrolled.home.store_file.read_bytes() == before


def test_sound_alone_gives_a_table_of_speakers(enrolled):
    heading, first, *_ = enrolled("index", samples.recording("Ben")).out.splitlines()
    assert heading.split() == ["Start", "End", "Who", "What", "Confidence"]
    assert "Ben  speaking, not seen" in first


def test_a_rotated_video_without_sound_is_indexed_upright(enrolled, tmp_path):
    lying = shot("Ada").lasting(2).map_frames(lambda frame: frame.swapaxes(0, 1)[:, ::-1].copy())
    source = Scene(lying.frames).write(tmp_path / "lying.mp4")
    phone = ffmpeg(source, "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "phone.mp4")
    assert doing(enrolled.json("index", phone), 1) == {"Ada": (True, False)}


def test_a_frame_that_stays_on_screen_counts_until_the_next(enrolled, tmp_path):
    frames = [samples.picture("Ada"), samples.picture("Ben"), samples.picture("Ben")]
    source = Scene(frames).write(tmp_path / "three.mkv")
    slides = ffmpeg(source, "-vf", "setpts=(9*N-N*N)/TB", "-vsync", "vfr", tmp_path / "slides.mkv")
    rows = enrolled.json("index", slides)
    assert [(row["person"], round(row["start"]), round(row["end"])) for row in rows] == [
        ("Ada", 0, 8),
        ("Ben", 8, 14),
    ]


def test_a_truncated_file_gives_what_could_be_read_and_says_so(enrolled, tmp_path):
    whole = joined(shot("Ada"), shot("Ben")).write(tmp_path / "whole.mkv").read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) // 4])
    result = enrolled("index", tmp_path / "cut.mkv", "--json", "-o", tmp_path / "x.html", status=1)
    assert {row["person"] for row in result.lines} == {"Ada"}
    assert "cut.mkv is cut short" in result.err
    assert "cut.mkv is cut short" in (tmp_path / "x.html").read_text()


def test_bad_calls_are_refused_before_any_work_and_overwrite_nothing(enrolled, tmp_path):
    video, kept = samples.video("Ada"), tmp_path / "kept.csv"
    kept.write_text("precious")
    assert ".rttm" in enrolled("index", video, "-o", tmp_path / "x.docx", status=2).err
    assert "no folder" in enrolled("index", video, "-o", tmp_path / "no/x.csv", status=1).err
    assert "is a photo" in enrolled("index", samples.photo("Ada"), "-o", kept, status=1).err
    assert "recording itself" in enrolled("index", kept, "-o", kept, status=1).err
    assert "is a folder" in enrolled("index", tmp_path, status=1).err
    assert kept.read_text() == "precious"


def _deepfaketimit(data, half):
    """The method was developed on the even half. Sessions 2 and 3 are what is indexed."""
    people = sorted((data / "deepfaketimit").iterdir())[1::2]
    members = {person.name: sorted(person.glob("session1-*")) for person in people[half::2][:5]}
    clips = [
        (person.name, clip) for person in people for clip in sorted(person.glob("session[23]-*"))
    ]
    return members, clips


def _grid(data, _):
    videos = {person.name: sorted(person.iterdir()) for person in sorted((data / "grid").iterdir())}
    members = {name: clips[: len(clips) // 2] for name, clips in videos.items() if len(clips) > 3}
    clips = [(name, c) for name in videos for c in videos[name] if c not in members.get(name, ())]
    return members, clips


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("programme", "cast", "half"),
    [
        ("DeepfakeTIMIT", _deepfaketimit, 0),
        ("The same, with other members", _deepfaketimit, 1),
        ("GRID", _grid, 0),
    ],
)
def test_constructed_programmes_get_the_right_names(
    kinfolk, data, tmp_path, report, programme, cast, half
):
    members, clips = cast(data, half)
    for name, files in members.items():
        kinfolk("enroll", name, *files)
    shots = construct(clips, tmp_path / "programme.mp4", seed=half)
    rows = kinfolk.json("index", tmp_path / "programme.mp4")
    frames = score(shots, rows, members)
    strangers = {name for name, _ in clips} - members.keys()
    labels = {row["label"] for row in rows if row["person"] is None}
    cells = {"Programme": programme, "Length": f"{shots[-1].end_s:.0f} s"}
    for key, heading in ("seen", "On screen"), ("speaking", "Speaking"):
        right, wrong = (frames[key, mark] / frames[key, "all"] for mark in ("right", "wrong"))
        cells[f"{heading}: right, wrong"] = f"{right:.1%}, {wrong:.1%}"
    report("index", cells | {"Strangers, and labels given": f"{len(strangers)}, {len(labels)}"})
    for key, least in ("seen", 0.95), ("speaking", 0.9):
        assert frames[key, "right"] >= least * frames[key, "all"]
        assert frames[key, "wrong"] <= 0.01 * frames[key, "all"]


@pytest.mark.slow
def test_the_benchmark_reports_speed_and_memory(kinfolk):
    figures = kinfolk.json("lab", "bench-index", samples.video("Ada"), "--minutes", "0.2")
    assert [figure["unit"] for figure in figures] == ["× real time", "× real time", "MB"]
    assert all(figure["value"] > 0 for figure in figures)
