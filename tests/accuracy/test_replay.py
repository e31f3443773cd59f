"""Learning through `kinfolk replay`, with the real talking check. `-s` shows the figures."""

from collections import Counter
from functools import lru_cache, partial
from itertools import count, cycle, islice

import cv2
import numpy as np
import pytest
from scipy.signal import resample_poly

from kinfolk.lab.degrade import Acoustics
from tests.support.command import Kinfolk
from tests.support.scenes import Scene, acoustics, read_scene

SLOW = [pytest.mark.slow, pytest.mark.timeout(7200)]


class Stage:
    """A household enrolled from session 1, and clips constructed from the corpus."""

    def __init__(self, kinfolk, data, folder, members, enrolled=6):
        self.kinfolk, self.folder = kinfolk, folder
        self.people = sorted((data / "deepfaketimit").iterdir())
        self.members = self.people[members]
        self.strangers = [person for person in self.people if person not in self.members]
        for member in self.members:
            kinfolk("enroll", member.name, *sorted(member.iterdir())[:enrolled])

    def write(self, scene, person, name):
        return scene.write(self.folder / f"{person.name}-{name}.mkv")

    def learned(self, files):
        self.kinfolk("replay", *files)
        return [s for s in self.kinfolk.json("samples") if s["origin"] == "learned"]


def later(person):
    return sorted(person.glob("session[23]-*"))


@pytest.mark.parametrize("members", [slice(7, 8), pytest.param(slice(2, 24, 5), marks=SLOW)])
@pytest.mark.parametrize("pupil", ["voice", "face"])
def test_a_changed_modality_is_taught_by_the_other(
    kinfolk, data, networks, tmp_path, members, pupil, report
):
    stage = Stage(kinfolk, data, tmp_path, members)
    files = []
    for member in stage.members:
        for seed, clip in enumerate(later(member)):
            scene = read_scene(clip)
            scene = (
                scene.far_field(data, seed) if pupil == "voice" else scene.eyes_covered(networks)
            )
            files.append(stage.write(scene, member, clip.stem))
    learned = stage.learned(files)
    taught = [sample for sample in learned if sample["modality"] == pupil]
    change = "Far-field sound" if pupil == "voice" else "Eyes and brow covered"
    report("replay-true", {"Change": change, "Clips": len(files), "Samples learned": len(taught)})
    assert len(taught) >= len(files) / 5
    assert all(f"{sample['person']}-" in sample["source"] for sample in learned)


@pytest.mark.parametrize(
    ("members", "clips"),
    [
        (slice(7, 8), 6),
        pytest.param(slice(7, 8), 100, marks=SLOW),
        pytest.param(slice(2, 24, 5), 160, marks=SLOW),
    ],
)
def test_a_member_paired_with_a_stranger_teaches_next_to_nothing(
    kinfolk, data, tmp_path, members, clips, report
):
    """The strangers are the member's neighbours in the corpus, of one sex, and they come again."""
    stage = Stage(kinfolk, data, tmp_path, members)
    files = []
    for number, member in enumerate(islice(cycle(stage.members), clips // 2)):
        turn, place = number // len(stage.members), stage.people.index(member)
        near = sorted(stage.strangers, key=lambda s: abs(stage.people.index(s) - place - 0.1))
        own = read_scene(later(member)[turn % 4])
        other = read_scene(sorted(near[turn // 10].iterdir())[turn % 10])
        files.append(stage.write(own.with_audio(other), member, f"{turn}-seen"))
        files.append(stage.write(other.with_audio(own), member, f"{turn}-heard"))
    taught = {sample["source"] for sample in stage.learned(files)}
    cells = {"Members": str(len(stage.members)), "False pairs": len(files)}
    report("replay-false", cells | {"Pairs that taught something": len(taught)})
    assert len(taught) <= 0.005 * len(files)


def live_and_examine(stage, change, alone):
    """Five changed clips a member are lived through twice, and session 3 is the examination.

    `change` gives a clip's changed scene for a seed. `alone` writes a scene without its teacher.
    """
    seeds = count()

    def changed(people, clips, times):
        for person in people:
            for clip in sorted(person.iterdir())[clips]:
                for seed in islice(seeds, times):
                    yield change(clip, seed), person, seed

    exam = {
        group: [
            file
            for scene, person, seed in changed(people, slice(8, 10), times)
            for file in alone(scene, stage.folder / f"{person.name}-{seed}")
        ]
        for group, people, times in (("members", stage.members, 2), ("others", stage.strangers, 1))
    }
    marks = Counter({group: len(files) for group, files in exam.items()})

    def examine(when):
        for group, files in exam.items():
            for line in stage.kinfolk.json("identify", *files, status=None):
                if line["person"]:
                    right = f"/{line['person']}-" in line["file"]
                    marks[f"{group} {'right' if right else 'wrong'} {when}"] += 1

    examine("before")
    learned = stage.learned([stage.write(*x) for x in changed(stage.members, slice(3, 8), 2)])
    assert all(f"{sample['person']}-" in sample["source"] for sample in learned)
    examine("after")
    return marks + Counter(learned=len(learned))


def assert_gain(marks, change, report):
    def before_and_after(group, how):
        before, after = (marks[f"{group} {how} {when}"] for when in ("before", "after"))
        return f"{before} → {after} of {marks[group]}"

    cells = {
        "Change": change,
        "Samples learned": marks["learned"],
        "Members named": before_and_after("members", "right"),
        "Strangers named": before_and_after("others", "wrong"),
    }
    report("replay-gain", cells)
    assert marks["members right after"] > marks["members right before"]
    assert marks["members wrong after"] == 0
    assert marks["others wrong after"] <= 0.01 * marks["others"]


@pytest.mark.slow
def test_replay_wins_faces_behind_dark_glasses_in_dim_light(
    kinfolk, data, networks, tmp_path, report
):
    covered = lru_cache(1)(lambda clip: read_scene(clip).eyes_covered(networks))

    def photos(scene, stem):
        frames = {f"{stem}-{i}.png": scene.frames[i] for i in (10, 30, 50)}
        return [path for path, frame in frames.items() if cv2.imwrite(path, frame)]

    stage = Stage(kinfolk, data, tmp_path, slice(2, 24, 5), enrolled=3)
    marks = live_and_examine(stage, lambda clip, seed: covered(clip).dim(seed), photos)
    assert_gain(marks, "Dark glasses in dim light", report)


def sound(scene, stem):
    return [Scene([], scene.audio).write(f"{stem}.wav")]


@pytest.mark.slow
def test_replay_wins_voices_with_a_cold(kinfolk, data, tmp_path, report):
    """Lower, muffled, and slower by 12 to 20%. The lips slow down with the voice."""

    def with_a_cold(clip, seed):
        scene, percent = read_scene(clip), int(np.random.default_rng(seed).integers(112, 121))
        frames = [scene.frames[int(i)] for i in np.arange(0, len(scene.frames) - 1, 100 / percent)]
        return Scene(frames, resample_poly(scene.audio, percent, 100)).narrow_band()

    stage = Stage(kinfolk, data, tmp_path, slice(2, 24, 5), enrolled=3)
    assert_gain(live_and_examine(stage, with_a_cold, sound), "A cold", report)


@pytest.mark.slow
def test_replay_wins_voices_from_across_a_room(data, tmp_path, report):
    """Four households are tried afresh in each of the rooms, with rain as its steady noise."""
    rain = [read_scene(file).audio for file in sorted((data / "noise/rain").iterdir())]

    def in_room(response, clip, seed):
        scene, room = read_scene(clip), Acoustics([response], rain)
        return scene.with_audio(room.far_field(scene.audio, np.random.default_rng(seed)))

    marks = Counter()
    for first in range(4):
        own = Counter()
        for number, response in enumerate(acoustics(data).responses):
            folder = tmp_path / f"{first}-{number}"
            stage = Stage(Kinfolk(folder / "home"), data, folder, slice(first, 24, 5), enrolled=3)
            own += live_and_examine(stage, partial(in_room, response), sound)
        print(f"\nHousehold {first}: {dict(own)}")
        marks += own
    assert_gain(marks, "Across a room, with rain outside", report)
