import pytest

from kinfolk.arbiter.recognition.clustering import Cluster, LeaderClustering, assign, varied
from kinfolk.arbiter.recognition.prominence import main_face
from kinfolk.enrollment.faces import FaceClusters
from kinfolk.values import Box, Capture, Look
from tests.support.vectors import CALIBRATIONS, CROP, FACE, World


def test_a_crowd_stays_small_however_much_it_is_shown():
    world, crowd = World(), FaceClusters(CALIBRATIONS[FACE], max_captures=5)
    for number in range(600):
        name = "ada" if number % 2 else f"passer-by {number}"
        crowd.add(Capture(CROP, world.sample(name, FACE), name))
    assert len(crowd.clusters) <= 16
    assert crowd.clusters[0].weight == 300
    assert [capture.source for capture in crowd.clusters[0].members] == ["ada"] * 5


def test_the_weightiest_lead_and_those_that_cannot_link_stay_apart():
    world = World()
    clusters = LeaderClustering(0.4, lambda *pair: set(pair) == {"a1", "a3"}).fit(
        Cluster(world.sample(name[0], FACE), int(name[1]), [name])
        for name in ("a1", "b4", "a2", "a3")
    )
    assert [(c.members, c.weight) for c in clusters] == [
        (["a3", "a2"], 5),
        (["b4"], 4),
        (["a1"], 1),
    ]


def test_a_newcomer_joins_the_nearest_cluster_that_it_may_or_none():
    linkages = {"near": 0.9, "next": 0.6, "far": 0.1}
    assert assign(linkages, 0.5) == "near"
    assert assign(linkages, 0.5, lambda cluster: cluster != "near") == "next"
    assert assign(linkages, 0.95) is None


def test_thinning_drops_near_copies_and_spares_the_first_few():
    world = World()
    captures = [Capture(CROP, world.sample("ada", FACE, c), "") for c in (1, 1, 1, 0.7, 0.7)]
    assert varied(captures, 3) == [captures[0], *captures[3:]]
    assert varied(captures, 2, keep=2) == captures[:2]


def main_box(boxes, width, height):
    main = main_face([Look(0, box, CROP, None) for box in boxes], height, width)
    return main and main.box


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
