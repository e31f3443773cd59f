import io
from collections import Counter
from functools import cache

import cv2
import numpy as np
import pytest

from kinfolk.arbiter.recognition.likeness import speech_in
from kinfolk.enrollment.files import importer, reader
from kinfolk.errors import RefusedError
from kinfolk.files import MediaFile, find_files
from kinfolk.lab.tables import share
from kinfolk.results import Problem
from kinfolk.sources.files.media import read_sound
from kinfolk.values import SAMPLE_RATE_HZ, Clip
from kinfolk.words import Modality
from tests.support import samples
from tests.support.rosters import roster
from tests.support.scenes import Scene, read_scene, side_by_side


@cache
def _read(file, networks):
    return next(reader.read_all([file], networks))


@pytest.fixture
def harvest(networks, monkeypatch):
    """Import files for Kim. Each file is read only once in all these tests."""
    monkeypatch.setattr(importer, "read_all", lambda files, _: (_read(f, networks) for f in files))

    def run(*paths, own=(), **members):
        known = roster(networks.calibrations, own, **members)
        return importer.import_files(find_files(map(str, paths)), networks, known)

    return run


def sources(result, modality):
    return {capture.source for capture in result.captures if capture.modality is modality}


def only(modality, result):
    return [capture for capture in result.captures if capture.modality is modality]


def test_files_that_are_read_side_by_side_give_what_each_gives_alone(networks, tmp_path):
    (tmp_path / "empty.jpg").touch()
    photos = [samples.photo(name) for name in ("Ada", "Ben", "Eli")]
    files = find_files(map(str, [*photos * 2, tmp_path / "empty.jpg", *photos * 2]))

    def uploads():
        for file in files:  # Each is gone once the next is taken.
            with io.BytesIO(file.contents.read_bytes()) as contents:
                yield MediaFile(file.name, contents)

    def told(found):
        is_problem = isinstance(found, Problem)
        return found if is_problem else (found.file, found.faces.main.centroid.tolist())

    together = list(map(told, reader.read_all(uploads(), networks)))
    assert together == [told(_read(file, networks)) for file in files]
    assert "is empty" in together[6].error


def test_speech_is_stored_as_clips_of_two_to_four_seconds(harvest):
    result = harvest(samples.enrollment("Ada") / "voice.wav")
    assert speech_in(result.captures) > 15
    assert all(2 <= capture.media.speech_s <= 4 for capture in result.captures)


def test_one_second_of_speech_is_too_little_alone_but_adds_up(harvest, data, tmp_path):
    audio = read_sound(data / "librispeech/members/1688/1688-142285-0000.opus")
    seconds = np.split(audio[SAMPLE_RATE_HZ : 5 * SAMPLE_RATE_HZ], 4)
    files = [Scene(audio=part).write(tmp_path / f"{i}.wav") for i, part in enumerate(seconds)]
    alone = harvest(files[0])
    assert not alone.captures
    assert "3 s or more" in alone.problems[0].error
    assert speech_in(harvest(*files).captures) > 2


def test_the_same_files_twice_add_nothing_twice(harvest):
    files = samples.photo("Ada"), samples.recording("Ada"), samples.video("Ada", 1)
    once = harvest(*files).captures
    again = harvest(*files, own=once)
    assert (again.captures, again.problems) == ([], [])


def test_a_copy_under_another_name_adds_nothing(harvest, tmp_path):
    files = [samples.photo("Ada"), samples.recording("Ada")]
    for file in files:
        (tmp_path / file.name).write_bytes(file.read_bytes())
    assert len(harvest(*files, tmp_path).captures) == len(harvest(*files).captures)


def test_a_group_photo_gives_the_matching_face_or_a_message(harvest, tmp_path):
    group = tmp_path / "group.jpg"
    cv2.imwrite(str(group), np.hstack([samples.picture("Ben"), samples.picture("Ada", 1)]))
    alone = harvest(group)
    assert not alone.captures
    assert "group.jpg shows 2 faces" in alone.problems[0].error
    portrait, from_group = harvest(samples.photo("Ada"), group).captures
    assert portrait.embedding @ from_group.embedding > 0.6


def test_a_bystander_is_not_taken_when_the_main_face_is_too_dark(harvest, tmp_path):
    picture = cv2.resize(samples.picture("Ada"), None, fx=2, fy=2) // 10
    picture[:270, :360] = cv2.resize(samples.picture("Ben"), (360, 270))
    cv2.imwrite(str(tmp_path / "dark.png"), picture)
    assert not harvest(tmp_path / "dark.png").captures


@pytest.mark.parametrize("make", [samples.photo, samples.recording, samples.video])
def test_somebody_elses_file_is_left_out_and_named(harvest, make):
    result = harvest(make("Ada", 0), make("Ben", 0), make("Ada", 1))
    assert [problem.file for problem in result.problems] == [str(make("Ben", 0))]
    assert {c.source for c in result.captures} == {str(make("Ada", 0)), str(make("Ada", 1))}


def test_a_strangers_video_among_recordings_gives_no_face(harvest):
    result = harvest(samples.recording("Ada", 0), samples.recording("Ada", 1), samples.video("Ben"))
    assert not only(Modality.FACE, result)
    assert [problem.file for problem in result.problems] == [str(samples.video("Ben"))]


def test_a_second_voice_in_a_recording_is_left_out(harvest, networks, tmp_path):
    turns = [samples.speech("Ada", 0, 8), samples.speech("Ben"), samples.speech("Ada", 1, 8)]
    result = harvest(Scene(audio=np.concatenate(turns)).write(tmp_path / "chat.wav"))
    ben = harvest(samples.recording("Ben")).captures[0].embedding
    assert speech_in(result.captures) > 8
    assert max(capture.embedding @ ben for capture in result.captures) < 0.45
    assert "was left out" in result.notes[0]


def test_in_a_video_of_two_the_other_ones_speech_is_not_taken(harvest, tmp_path):
    ben, ada = read_scene(samples.video("Ben")), read_scene(samples.video("Ada", talking=False))
    result = harvest(samples.photo("Ada"), side_by_side(ben, ada).write(tmp_path / "two.mkv"))
    assert str(tmp_path / "two.mkv") in sources(result, Modality.FACE)
    assert not only(Modality.VOICE, result)
    as_ben = harvest(samples.photo("Ben"), tmp_path / "two.mkv")
    assert only(Modality.VOICE, as_ben)


@pytest.mark.parametrize("modality", Modality)
def test_a_member_known_by_one_modality_gets_no_second_name(harvest, modality):
    ada = only(modality, harvest(samples.enrollment("Ada")))
    with pytest.raises(RefusedError, match=rf"The {modality} in .* enrolled already, as Ada"):
        harvest(samples.video("Ada"), Ada=ada)


@pytest.mark.parametrize("modality", Modality)
def test_somebody_else_cannot_join_a_name_known_by_one_modality(harvest, modality):
    own = only(modality, harvest(samples.enrollment("Ada")))
    with pytest.raises(RefusedError, match="is not the one enrolled as Kim"):
        harvest(samples.video("Ben"), own=own)


def test_a_members_voice_over_a_new_face_costs_only_the_speech(harvest):
    ada = harvest(samples.enrollment("Ada")).captures
    result = harvest(samples.video("Ben", voice="Ada", talking=False), Ada=ada)
    assert {capture.modality for capture in result.captures} == {Modality.FACE}
    assert "as Ada" in result.problems[0].error


def test_a_long_recording_is_read_only_so_far_and_says_so(harvest, monkeypatch, tmp_path):
    monkeypatch.setattr(reader, "MAX_READ_S", 10)
    (tmp_path / "long.wav").symlink_to(samples.enrollment("Ada") / "voice.wav")
    result = harvest(tmp_path / "long.wav")
    assert 0 < speech_in(result.captures) <= 10
    assert "Only the first" in result.notes[0]


def test_too_many_samples_at_once_are_refused(harvest, monkeypatch):
    monkeypatch.setattr(importer, "MAX_FOUND", 3)
    with pytest.raises(RefusedError, match="more than 3 faces and clips"):
        harvest(samples.enrollment("Ada"))


def test_press_photos_with_bystanders_enroll_even_alone(harvest, networks, data):
    photos = sorted(data.glob("lfw/members/*/*.jpg"))[-60:]
    crowded = [
        p for p in photos if len(_read(find_files([str(p)])[0], networks).faces.clusters) > 1
    ]
    assert len(crowded) >= 3
    assert all(len(harvest(photo).captures) == 1 for photo in crowded)


def tally(harvest, people, report, label):
    """Enroll each from five files, and count what is refused rightly and wrongly."""

    def refuses(*paths, **known):
        try:
            return len(harvest(*paths, **known).problems)
        except RefusedError:
            return len(paths)

    counts, members = Counter(people=len(people)), {}
    for files, others in zip(people, [*people[1:], people[0]], strict=True):
        result = harvest(*files[:5], **members)
        counts["own files left out, of five each"] += len(result.problems)
        intruded = harvest(*files[:5], others[0]).problems
        counts["another's file left out"] += str(others[0]) in {p.file for p in intruded}
        counts["second name refused"] += refuses(*files[-3:], Ada=result.captures) == 3
        counts["later own file refused"] += refuses(files[-1], own=result.captures)
        counts["another's file refused"] += refuses(others[-1], own=result.captures)
        members[str(files[0])] = result.captures
    report("enrollment", {"From": label} | {key.capitalize(): n for key, n in counts.items()})
    return counts


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_real_photos_are_told_apart(harvest, data, report):
    """The bars were set on the first 43 people."""
    people = [sorted(folder.iterdir()) for folder in sorted(data.glob("lfw/members/*"))[43:]]
    counts = tally(harvest, people, report, "Photos")
    assert counts["own files left out, of five each"] <= 0.01 * 5 * len(people)
    assert counts["another's file left out"] == counts["second name refused"] == len(people)
    assert counts["another's file refused"] == len(people)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_people_who_share_a_room_and_microphone_are_never_refused(harvest, data, tmp_path, report):
    people = [
        [
            Scene(audio=read_sound(clip)).write(tmp_path / f"{folder.name}-{clip.stem}.wav")
            for clip in sorted(folder.iterdir())
        ]
        for folder in sorted(data.glob("deepfaketimit/*"))
    ]
    counts = tally(harvest, people, report, "Recordings")
    assert counts["own files left out, of five each"] == 0
    assert counts["second name refused"] >= 18  # Of 24, like the next: the figures in the docs.
    assert counts["another's file left out"] >= 22
    assert counts["another's file refused"] >= 23
    assert counts["later own file refused"] <= 1


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("label", "folders", "most_left_out", "most_taken"),
    [
        ("Families, across ages", "families/*/*", 0.15, 0.06),
        ("Frontal and profile", "profiles/*", 0.06, 0.01),
    ],
)
def test_photos_of_other_ages_and_angles_are_kept(
    harvest, data, report, label, folders, most_left_out, most_taken
):
    people = {folder: sorted(folder.iterdir()) for folder in sorted(data.glob(folders))}
    left_out, taken = [], []
    for person, photos in people.items():
        kept = sources(harvest(*photos), Modality.FACE)
        left_out += [str(photo) not in kept for photo in photos]
        for other in [o for o in people if o.parent == person.parent and o != person][-4:]:
            intruder = people[other][-1]
            taken.append(str(intruder) in sources(harvest(*photos[:5], intruder), Modality.FACE))
    cells = {"Photos": label, "People": str(len(people))}
    shares = (share(sum(marks), len(marks)) for marks in (left_out, taken))
    report(
        "enrollment-photos",
        cells | dict(zip(("Own photos left out", "Another's photo taken"), shares, strict=True)),
    )
    assert np.mean(left_out) <= most_left_out
    assert np.mean(taken) <= most_taken


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("show", "12")
def test_five_lively_clips_give_everybody_their_own_voice(harvest, networks, data, report, show):
    folders = sorted({clip.parent for clip in data.glob(f"sitcom/members/*/{show}_*")})
    people = {folder.name: sorted(folder.iterdir()) for folder in folders}
    heard = {
        clip: networks.voice_embedder.embed(Clip(read_sound(clip)))
        for clips in people.values()
        for clip in clips
    }
    members, found_s, doubtful = {}, 0.0, []
    for name, clips in people.items():
        members[name] = harvest(*clips[:5], **members).captures
        found_s += sum(
            speech_in(_read(f, networks).witnesses) for f in find_files(map(str, clips[:5]))
        )
        for clip in (capture for capture in members[name] if capture.speech_s):
            likeness = {
                other: np.mean([heard[c] @ clip.embedding for c in theirs if str(c) != clip.source])
                for other, theirs in people.items()
            }
            doubtful.append(max(likeness, key=likeness.get) != name)
    stored_s = [speech_in(captures) for captures in members.values()]
    cells = {
        "Show": "First" if show == "1" else "Second",
        "People": str(len(people)),
        "Got a voice": str(np.count_nonzero(stored_s)),
        "Speech found": f"{found_s:.0f} s",
        "Speech stored": f"{sum(stored_s):.0f} s",
        "Least for one person": f"{min(stored_s):.1f} s",
        "Doubtful clips": f"{sum(doubtful)} of {len(doubtful)}",
    }
    report("enrollment-videos", cells)
    assert min(stored_s) >= 3
    assert not any(doubtful)
