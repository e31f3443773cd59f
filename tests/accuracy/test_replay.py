"""Learning through `kinfolk replay`, with the real talking check. `-s` shows the figures."""

from itertools import cycle, islice, starmap

import pytest

from tests.support.scenes import Scene, read_scene

SLOW = [pytest.mark.slow, pytest.mark.timeout(7200)]


class Stage:
    """A household enrolled from session 1, and clips constructed from the corpus."""

    def __init__(self, kinfolk, data, folder, members):
        self.kinfolk, self.folder = kinfolk, folder
        self.people = sorted((data / "deepfaketimit").iterdir())
        self.members = self.people[members]
        self.strangers = [person for person in self.people if person not in self.members]
        for member in self.members:
            kinfolk("enroll", member.name, *sorted(member.glob("session1-*")))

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
def test_what_replay_teaches_costs_no_name_on_clips_it_never_saw(
    kinfolk, data, networks, tmp_path, pupil
):
    """Six clips a member are replayed changed. Session 3 is examined by the pupil alone."""
    stage = Stage(kinfolk, data, tmp_path, slice(2, 24, 5))

    def changed(people, pattern):
        for person in people:
            for clip in sorted(person.glob(pattern)):
                scene = read_scene(clip)
                scene = scene.eyes_covered(networks) if pupil == "face" else scene.narrow_band()
                yield person, clip.stem, scene

    def alone(person, name, scene):
        if pupil == "face":
            return stage.write(scene.silent().lasting(2), person, name)
        return Scene([], scene.audio).write(tmp_path / f"{person.name}-{name}.wav")

    def examine(files):
        """Count the right and the wrong names, and give the mean confidence."""
        found = [line for line in kinfolk.json("identify", *files) if line["person"]]
        right = [line for line in found if f"/{line['person']}-" in line["file"]]
        confidence = sum(line["confidence"] for line in right) / len(files)
        return len(right), len(found) - len(right), round(confidence, 3)

    own = list(starmap(alone, changed(stage.members, "session3-*")))
    others = list(starmap(alone, changed(stage.strangers, "session3-*")))
    before = examine(own)
    lived = changed(stage.members, "session[12]-s[ix]*")
    learned = stage.learned([stage.write(scene, person, name) for person, name, scene in lived])
    after, (_, strangers_named, _) = examine(own), examine(others)
    print(f"\n{len(learned)} learned. Right, wrong and confidence of {len(own)}: {before}, {after}")
    print(f"{strangers_named} of {len(others)} strangers named")
    assert learned
    assert after[0] >= before[0]
    assert after[1] == 0
    assert strangers_named <= 0.03 * len(others)
