"""Learning through `kinfolk replay`, with the real talking check. `-s` shows the figures."""

from collections import Counter
from itertools import count, cycle, islice

import cv2
import pytest

from tests.support.scenes import Scene, read_scene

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
    kinfolk, data, networks, tmp_path, members, pupil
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
    print(f"\n{len(files)} clips taught {len(taught)} {pupil}s")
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
    kinfolk, data, tmp_path, members, clips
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
    print(f"\n{len(taught)} of {len(files)} false pairs taught something")
    assert len(taught) <= 0.005 * len(files)


@pytest.mark.slow
@pytest.mark.timeout(7200)
@pytest.mark.parametrize("pupil", ["voice", "face"])
def test_replay_wins_names_on_clips_that_it_never_saw(kinfolk, data, networks, tmp_path, pupil):
    """Three clips a member enroll, five are lived through, and session 3 is the examination."""
    stage = Stage(kinfolk, data, tmp_path, slice(2, 24, 5), enrolled=3)
    seeds = count()

    def changed(people, clips, times):
        """Dark glasses in dim light, or a voice from across a room. Rooms and noises differ."""
        for person in people:
            for clip in sorted(person.iterdir())[clips]:
                scene = read_scene(clip)
                scene = scene.eyes_covered(networks) if pupil == "face" else scene
                for seed in islice(seeds, times):
                    if pupil == "face":
                        yield person, seed, scene.dim(seed)
                    else:
                        yield person, seed, scene.far_field(data, seed)

    def alone(person, seed, scene):
        """The pupil without its teacher: three photos of a clip, or its sound."""
        stem = tmp_path / f"{person.name}-{seed}"
        if pupil == "voice":
            return [Scene([], scene.audio).write(f"{stem}.wav")]
        photos = {f"{stem}-{i}.png": scene.frames[i] for i in (10, 30, 50)}
        return [path for path, frame in photos.items() if cv2.imwrite(path, frame)]

    def examine(people, times):
        files = [file for x in changed(people, slice(8, 10), times) for file in alone(*x)]

        def marks():
            lines = kinfolk.json("identify", *files, status=None)
            named = [line for line in lines if line["person"]]
            right = sum(f"/{line['person']}-" in line["file"] for line in named)
            return Counter(files=len(files), right=right, wrong=len(named) - right)

        return marks

    times = 6 if pupil == "voice" else 2
    members, strangers = examine(stage.members, times), examine(stage.strangers, times // 2)
    before, strangers_before = members(), strangers()
    lived = changed(stage.members, slice(3, 8), 4 if pupil == "voice" else 2)
    learned = stage.learned([stage.write(scene, person, seed) for person, seed, scene in lived])
    after, strangers_after = members(), strangers()
    print(f"\n{len(learned)} learned. Members: {before}, then {after}")
    print(f"Strangers: {strangers_before}, then {strangers_after}")
    assert all(f"{sample['person']}-" in sample["source"] for sample in learned)
    assert after["right"] > before["right"]
    assert after["wrong"] == 0
    assert strangers_after["wrong"] <= 0.01 * strangers_after["files"]
