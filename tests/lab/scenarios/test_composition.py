import cv2
import numpy as np
import pytest

from kinfolk.lab.scenarios.composition import compose
from kinfolk.lab.scenarios.scenario import read_scenario
from kinfolk.sensing.events import Frame
from tests.support.scenes import Scene

CANVAS = 110


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A ramp of greys; a white post that appears before blue; and three plain photos."""
    folder, silence = tmp_path_factory.mktemp("data"), np.zeros(16_000, np.float32)
    ramp = [np.full((100, 100, 3), 10 * n, np.uint8) for n in range(25)]
    Scene(ramp, silence).write(folder / "ramp.mkv", 0)
    post = [np.full((100, 100, 3), (120, 40, 20), np.uint8) for _ in range(25)]
    for picture in post[5:]:
        picture[30:, 40:60] = 240
    Scene(post, silence).write(folder / "post.mkv", 0)
    cv2.imwrite(str(folder / "black.png"), np.zeros((100, 100, 3), np.uint8))
    cv2.imwrite(str(folder / "red.png"), np.full((100, 100, 3), (20, 20, 200), np.uint8))
    cv2.imwrite(str(folder / "stripes.png"), np.tile(np.uint8([0, 0, 250, 250]), (100, 25)))
    return folder


def scene_of(folder, clip, more=""):
    text = 'labelled_by = "me"\nstrangers = ["Guest"]\n[presets]\nramp = { file = "ramp.mkv" }\n'
    text += '[[scenes]]\nname = "s"\nseconds = 3\nframes_per_s = 5\nsize = [100, 100]\n'
    (path := folder / "scene.toml").write_text(f"{text}clips = [{{ {clip} }}]\n{more}")
    return read_scenario(path, folder).scenes[0]


def filmed(*words):
    frames = (event for event in compose(scene_of(*words), 0) if isinstance(event, Frame))
    return np.array([frame.pixels.bgr() for frame in frames], int)


def test_a_clip_may_freeze_or_play_to_and_fro(folder):
    assert filmed(folder, 'use = "ramp", still = 0.4')[..., 1] == pytest.approx(100, abs=3)
    levels = filmed(folder, 'use = "ramp", part = [0, 0.62], to_and_fro = true')[:, 0, 0, 1]
    assert levels[:9] == pytest.approx([0, 50, 100, 150, 100, 50, 0, 50, 100], abs=3)


def test_a_programme_plays_its_files_in_turn_and_again(folder):
    clip = 'programme = ["ramp.mkv", "post.mkv"], part = [0.4, 0.8], to_s = 1.2, speaker = "Guest"'
    levels = filmed(folder, clip)[:7, 0, 0, 1]
    assert levels == pytest.approx([100, 150, 40, 40, 100, 150, CANVAS], abs=3)
    assert len(scene_of(folder, clip).labels(()).speech) == 3


def test_corners_put_a_clip_in_perspective(folder):
    corners = "[[0.2, 0.1], [0.8, 0.4], [0.8, 0.6], [0.2, 0.9]]"
    picture = filmed(folder, f'file = "black.png", corners = {corners}')[0, ..., 0]
    assert (picture[:, [10, 21, 78, 90]] == 0).sum(0) == pytest.approx([0, 79, 22, 0], abs=2)


@pytest.mark.parametrize("against", ["0", '"blue"'])
def test_a_cut_out_leaves_over_the_edge_and_its_label_goes_with_it(folder, against):
    clip = f'file = "post.mkv", still = 0.5, cut_out = {against}, shows = "Guest", '
    clip += "path = [[1, 0, 0], [2, -0.5, 0], [2.4, -1, 0]]"
    pictures = filmed(folder, clip)[..., 1]
    assert (pictures[[0, 10, 14], 50] != CANVAS).sum(1) == pytest.approx([20, 10, 0], abs=2)
    assert (pictures[:, :28] == CANVAS).all()
    labels = scene_of(folder, clip).labels(())
    assert [labels.seen((0.7, 0.5), at_s) for at_s in (1, 2)] == [{"Guest"}, set()]


def test_a_head_rides_on_its_body_while_it_shows(folder):
    clip = 'file = "post.mkv", still = 0.5, cut_out = 0, path = [[0, 0, 0], [1, 0.3, 0]], '
    clip += 'heads = [{ file = "black.png", size = [0.2, 0.2], to_s = 2 }]'
    row = filmed(folder, clip)[:, 38, :, 1]
    assert [row[0, 50], row[5, 50], row[5, 80]] == [0, CANVAS, 0]
    assert row[10, 80] > 230


def test_only_a_curtain_sways(folder):
    pictures = filmed(folder, 'file = "stripes.png", sways = [[0.5, 0, 0.5, 0.5]]')
    change = np.ptp(pictures[..., 0], axis=0)
    assert change[40:50, 50:].mean() > 100
    assert change[50:].max() == change[:, :50].max() == 0


def test_light_fades_falls_from_one_side_and_goes_grey_and_noisy(folder):
    light = """light = [{ over_s = 0.8, level = 0.5 }, { at_s = 1, level = 0.5, left = 0.5 },
        { at_s = 2, grey = true, noise = 5 }]"""
    pictures = filmed(folder, 'file = "red.png"', light)
    red = pictures[..., 2]
    assert red[[0, 2, 4], 0, 0].tolist() == [200, 150, 100]
    assert red[5, 0, [0, 99]] == pytest.approx([200, 100], abs=2)
    assert np.ptp(pictures[10:], axis=3).max() == 0
    assert (red[10] - red[11]).std() == pytest.approx(5 * 2**0.5, rel=0.1)
