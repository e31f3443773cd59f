"""Learning through `kinfolk replay`, with the real talking check."""

import pytest

from tests.support.scenes import read_scene


class Stage:
    """One member, enrolled from session 1."""

    def __init__(self, kinfolk, data):
        self.kinfolk = kinfolk
        self.member, self.stranger = sorted((data / "deepfaketimit").iterdir())[7:9]
        kinfolk("enroll", self.member.name, *sorted(self.member.iterdir())[:6])

    def learned(self, files):
        self.kinfolk("replay", *files)
        return [s for s in self.kinfolk.json("samples") if s["origin"] == "learned"]


def later(person):
    return sorted(person.glob("session[23]-*"))


@pytest.mark.parametrize("pupil", ["voice", "face"])
def test_a_changed_modality_is_taught_by_the_other(kinfolk, data, networks, tmp_path, pupil):
    stage, files = Stage(kinfolk, data), []
    for seed, clip in enumerate(later(stage.member)):
        scene = read_scene(clip)
        scene = scene.far_field(data, seed) if pupil == "voice" else scene.eyes_covered(networks)
        files.append(scene.write(tmp_path / f"{clip.stem}.mkv"))
    assert pupil in {sample["modality"] for sample in stage.learned(files)}


def test_a_member_paired_with_a_stranger_teaches_nothing(kinfolk, data, tmp_path):
    """The stranger is the member's neighbour in the corpus, of one sex, and comes again."""
    stage, files = Stage(kinfolk, data), []
    for turn in range(3):
        own = read_scene(later(stage.member)[turn])
        other = read_scene(sorted(stage.stranger.iterdir())[turn])
        files.append(own.with_audio(other).write(tmp_path / f"{turn}-seen.mkv"))
        files.append(other.with_audio(own).write(tmp_path / f"{turn}-heard.mkv"))
    assert not stage.learned(files)
