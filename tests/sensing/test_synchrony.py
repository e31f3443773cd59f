import pytest

from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import SensorChange, SensorState
from kinfolk.sensing.perception import Perception
from kinfolk.words import Modality
from tests.support import samples
from tests.support.scenes import read_scene, side_by_side, still
from tests.support.watching import watch


@pytest.fixture(scope="module")
def ada():
    return read_scene(samples.video("Ada"))


def talkers(perception, scene):
    """Where the faces are that pass, as a share of the picture's width."""
    complete = watch(perception, scene.events()).complete
    assert any(encounter.tracks for encounter in complete)
    width = scene.frames[0].shape[1]
    return [t.box.x / width for e in complete for t in e.tracks if e.is_talking(t)]


def test_only_the_face_that_speaks_is_talking(perception, ada):
    ben = read_scene(samples.video("Ben", take=1)).silent()
    places = talkers(perception, side_by_side(ada, ben))
    assert places
    assert max(places) < 0.5


def test_two_faces_that_fit_equally_are_both_refused(perception, ada):
    assert not talkers(perception, side_by_side(ada, ada.silent()))


def test_photo_is_not_talking(perception, ada):
    assert not talkers(perception, still(ada.frames[0], ada.duration_s).with_audio(ada))


@pytest.mark.parametrize("lag_s", [-0.28, 0.28])
def test_real_talker_passes_with_an_unknown_offset(perception, clip, lag_s):
    assert talkers(perception, clip("vidtimit/fadg0/").lagging(lag_s))


def test_real_talker_passes_from_afar_and_with_covered_eyes(perception, clip, data, networks):
    assert talkers(perception, clip("vidtimit/fadg0/").far_field(data).eyes_covered(networks))


def test_real_face_with_other_speech_is_refused(perception, clip):
    assert not talkers(perception, clip("vidtimit/fadg0/").with_audio(clip("vidtimit/fadg0/", 1)))


def test_lagging_camera_is_measured_again_after_it_reconnects(networks, clip):
    offset = AvOffset()
    perception = Perception(networks, "porch", offset)
    for start_s, lag_s in ((0, 1.4), (100, 0.48)):
        for take in range(2):
            scene = clip("vidtimit/fadg0/", take).lagging(lag_s)
            for encounter in watch(perception, scene.events(start_s + 20 * take)).complete:
                encounter.lips.note_true(encounter.tracks[0])
        assert offset.offset_s == pytest.approx(lag_s, abs=0.06)
        perception.step(SensorChange(start_s + 50, Modality.FACE, SensorState.WORKING))
        assert offset.offset_s is None
