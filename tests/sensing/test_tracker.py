import cv2
import numpy as np
import pytest

from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import SensorChange, SensorState, Tick
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.face_quality import look_at
from kinfolk.sensing.vision.geometry import centre, cut, square_around
from kinfolk.sensing.vision.liveness import Liveness
from kinfolk.sensing.vision.tracker import MAX_TALKERS
from kinfolk.words import Modality
from tests.support import samples
from tests.support.scenes import Scene, empty_room, joined, still
from tests.support.watching import counted, watch

WALL = empty_room(1).frames[0]


@pytest.fixture(scope="module")
def heads(networks):
    """Square pictures in which every face has the same place and size."""
    pictures = {name: samples.picture(name) for name in ("Ada", "Ben")}
    regions = {n: square_around(look_at(p, networks)[0].box, 1.6) for n, p in pictures.items()}
    return {name: cut(pictures[name], r, 160 / r.width) for name, r in regions.items()}


@pytest.fixture(scope="module")
def who(networks, heads):
    known = {name: look_at(head, networks)[0].embedding for name, head in heads.items()}
    return lambda look: max(known, key=lambda name: known[name] @ look.embedding)


def room(*placed, wall=WALL):
    picture = wall.copy()
    for head, x, y in placed:
        picture[y : y + len(head), x : x + len(head)] = head
    return picture


def people_by_track(watched, who):
    people = {}
    for track in watched.tracks:
        people.setdefault(track.id, set()).update(map(who, track.looks))
    return list(people.values())


def test_face_that_walks_across_keeps_one_track(perception, heads):
    walk = Scene([room((heads["Ada"], x, 100)) for x in range(0, 480, 8)])
    watched = watch(perception, walk.events())
    assert len({track.id for track in watched.tracks}) == 1
    assert centre(watched.tracks[-1].box)[0] > 490


def test_swap_in_the_same_place_starts_a_new_track_at_once(perception, heads, who):
    scene = joined(*(still(room((heads[name], 200, 100)), 1) for name in ("Ada", "Ben")))
    watched = watch(perception, scene.events())
    assert people_by_track(watched, who) == [{"Ada"}, {"Ben"}]
    assert watched.first_s(lambda track: who(track.looks[0]) == "Ben") == 1
    assert all(track.last_s < 1 for track in watched.tracks if who(track.looks[0]) == "Ada")


def test_slow_dissolve_does_not_hand_a_track_over(perception, heads, who):
    shares = np.linspace(-0.5, 1.5, 100).clip(0, 1)
    blends = [cv2.addWeighted(heads["Ada"], 1 - s, heads["Ben"], s, 0) for s in shares]
    watched = watch(perception, Scene([room((blend, 200, 100)) for blend in blends]).events())
    assert watched.tracks[-1].id != watched.tracks[0].id
    assert set(map(who, watched.tracks[-1].looks)) == {"Ben"}


def test_people_who_cross_keep_their_own_looks(perception, heads, who):
    steps = range(100, 380, 4)
    frames = [room((heads["Ada"], x, 100), (heads["Ben"], 480 - x, 110)) for x in steps]
    watched = watch(perception, Scene(frames).events())
    assert all(len(people) == 1 for people in people_by_track(watched, who))
    left, right = sorted(watched.views[-1][1], key=lambda track: track.box.x)
    assert (who(left.looks[-1]), who(right.looks[-1])) == ("Ben", "Ada")


def test_newcomer_is_seen_at_once_and_missed_at_once(perception, heads):
    alone = still(room((heads["Ada"], 50, 100)), 1)
    both = still(room((heads["Ada"], 50, 100), (heads["Ben"], 400, 250)), 1)
    views = watch(perception, joined(alone, both, alone).events()).views
    times_s = [at_s for at_s, tracks in views if len(tracks) == 2]
    assert times_s[0] <= 1.08
    assert times_s[-1] < 2
    assert np.diff([at_s for at_s, _ in views]).max() < 1


@pytest.mark.parametrize(
    ("size", "side"), [((1920, 1080), 80), ((640, 480), 44), ((640, 480), 480)]
)
def test_distant_and_close_faces_are_found(perception, heads, size, side):
    wall = cv2.resize(WALL, size)
    arrived = room((cv2.resize(heads["Ada"], (side, side)), 100, 0), wall=wall)
    assert watch(perception, joined(still(wall, 0.4), still(arrived, 1.2)).events()).tracks


def test_twenty_faces_cost_bounded_work(networks, heads):
    calls, networks = counted(networks)
    small = cv2.resize(heads["Ada"], (110, 110))
    crowd = room(*((small, 125 * (i % 5), 120 * (i // 5)) for i in range(20)))
    frames = [np.roll(crowd, i % 8, axis=1) for i in range(60)]
    watched = watch(Perception(networks, "hall", AvOffset()), Scene(frames).events())
    assert len(watched.views[-1][1]) == 20
    assert calls["face"] <= 8 + 10 * 2.4


def test_swap_among_a_crowd_s_smaller_faces_starts_a_new_track(perception, heads, who, monkeypatch):
    monkeypatch.setattr(Liveness, "see", lambda liveness, _: setattr(liveness, "alive", True))
    large = [
        (cv2.resize(heads["Ada"], (140, 140)), 150 * (i % 3), 150 * (i // 3)) for i in range(6)
    ]
    crowds = (room(*large, (cv2.resize(heads[n], (100, 100)), 500, 350)) for n in ("Ada", "Ben"))
    watched = watch(perception, joined(*(still(crowd, 1) for crowd in crowds)).events())
    assert people_by_track(watched, who) == [{"Ada"}] * (MAX_TALKERS + 1) + [{"Ben"}]
    assert watched.first_s(lambda track: who(track.looks[0]) == "Ben") <= 1.12
    assert all(track.last_s == at_s for at_s, tracks in watched.views for track in tracks)


def embeddings_of(head, networks, steady):
    frames = [room((head, 200 + round(6 * np.sin(i / 5)), 100)) for i in range(250)]
    calls, counting = counted(networks)
    perception = Perception(counting, "hall", AvOffset())
    for event in Scene(frames).events():
        for track in perception.step(event).tracks or ():
            if steady is not None:
                perception.settle(track.id, steady)
    return calls["face"]


def test_face_is_embedded_only_as_often_as_its_verdict_needs(networks, heads):
    named, nameless, unjudged = (
        embeddings_of(heads["Ada"], networks, s) for s in (True, False, None)
    )
    assert named <= 3 < nameless < unjudged


def test_nameless_face_that_stays_in_profile_is_soon_left_alone(networks, data):
    photos = (data / f"profiles/001/{pose}-01.jpg" for pose in ("profile", "frontal"))
    heads = (cv2.resize(cv2.imread(str(photo)), (160, 160)) for photo in photos)
    profile, frontal = (embeddings_of(head, networks, steady=False) for head in heads)
    assert 5 <= profile < 0.7 * frontal


def test_empty_noisy_room_leaves_the_networks_alone(networks):
    calls, networks = counted(networks)
    flicker = empty_room(0.4).noisy(sigma=6).frames
    perception = Perception(networks, "hall", AvOffset())
    watch(perception, Scene(flicker[:1]).events(), finish=False)
    assert calls.pop("detect")
    watch(perception, Scene(flicker * 25).events(0.04))
    assert not calls


@pytest.mark.parametrize("size", [(640, 480), (1280, 960)])
def test_ignored_region_holds_at_any_size_and_can_be_lifted(perception, heads, who, size):
    picture = cv2.resize(room((heads["Ada"], 50, 100), (heads["Ben"], 400, 250)), size)
    perception.ignore = [(0.6, 0.5, 0.3, 0.4)]
    assert people_by_track(watch(perception, still(picture, 0.4).events(), False), who) == [{"Ada"}]
    perception.ignore = [(0, 0, 0.5, 1)]
    assert people_by_track(watch(perception, still(picture, 0.4).events(0.4)), who) == [{"Ben"}]


@pytest.mark.parametrize(
    ("between", "resumed_s"),
    [
        ([SensorChange(100.4, Modality.FACE, SensorState.UNAVAILABLE)], 100.4),
        ([Tick(110)], 110),
        ([], 4000),
        ([], 0),
    ],
)
def test_no_track_outlives_a_break_in_the_picture(perception, heads, between, resumed_s):
    scene = still(room((heads["Ada"], 50, 100)), 0.4)
    (before,) = watch(perception, scene.events(100), False).views[-1][1]
    assert [perception.step(event).tracks for event in between] == [()] * len(between)
    (after,) = watch(perception, scene.events(resumed_s)).views[-1][1]
    assert after.id != before.id


def test_picture_may_change_size(perception, heads):
    large = room((heads["Ada"], 400, 300))
    watch(perception, still(large, 0.4).events(), False)
    (track,) = watch(perception, still(cv2.resize(large, (320, 240)), 0.4).events(0.4)).views[-1][1]
    assert centre(track.box) == pytest.approx((240, 190), abs=8)
