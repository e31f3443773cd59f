import pytest

from kinfolk.arbiter.recognition.clustering import OnlineClustering, varied
from kinfolk.enrollment.faces import main_box
from kinfolk.values import Box, Capture
from tests.support.vectors import CALIBRATIONS, CROP, FACE, World


def test_a_crowd_stays_small_however_much_it_is_shown():
    world, crowd = World(), OnlineClustering(CALIBRATIONS[FACE], 0.4, max_captures=5)
    for number in range(600):
        name = "ada" if number % 2 else f"passer-by {number}"
        crowd.add(Capture(CROP, world.sample(name, FACE), name))
    assert len(crowd.subjects) <= 16
    assert crowd.subjects[0].weight == 300
    assert [capture.source for capture in crowd.subjects[0].captures] == ["ada"] * 5


def test_thinning_drops_near_copies_and_spares_the_first_few():
    world = World()
    captures = [Capture(CROP, world.sample("ada", FACE, c), "") for c in (1, 1, 1, 0.7, 0.7)]
    assert varied(captures, 3) == [captures[0], *captures[3:]]
    assert varied(captures, 2, keep=2) == captures[:2]


@pytest.mark.parametrize(
    ("other", "dominated"),
    [
        (Box(10, 40, 40, 50), True),
        (Box(-45, 70, 90, 110), True),
        (Box(165, 75, 85, 105), True),
        (Box(110, 70, 90, 110), False),
    ],
    ids=["small", "cut off", "at the edge", "as central"],
)
def test_a_central_face_is_the_main_one_only_beside_bystanders(other, dominated):
    central = Box(80, 70, 90, 110)
    assert main_box([other, central], 250, 250) is (central if dominated else None)


def test_two_people_side_by_side_have_no_main_face():
    assert main_box([Box(100, 100, 120, 150), Box(400, 110, 100, 125)], 640, 480) is None
