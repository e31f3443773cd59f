from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.arbiter.recognition.clustering import singleton
from kinfolk.arbiter.vectors import unit
from kinfolk.enrollment.files.selection import Offer, choose
from kinfolk.values import Capture
from tests.support.rosters import roster
from tests.support.vectors import CALIBRATIONS, CROP, FACE, World


def faces(world, name, count=5):
    return [Capture(CROP, world.sample(name, FACE), name) for _ in range(count)]


def chosen(photos, own="", members="", world=None, calibrations=CALIBRATIONS, twin=False):
    """Each photo is a string with a letter for each face, in capitals for its main face."""
    world = world or World()
    offers = {}
    for number, photo in enumerate(photos):
        captures = [faces(world, letter.lower(), 1) for letter in photo]
        subjects = [singleton(c[0], calibrations[FACE]) for c in captures]
        main = next((s for s, c in zip(subjects, photo, strict=True) if c.isupper()), None)
        offers[number] = Offer(subjects, main)
    others = {member: faces(world, member) for member in members}
    known = roster(calibrations, own and faces(world, own), **others)
    choice = choose(offers, replace(known, twin=twin), FACE)
    picks = (choice.chosen.get(number) for number in offers)
    return "".join(pick.members[0].source if pick else "-" for pick in picks), choice.refusal


@pytest.mark.parametrize(
    ("photos", "picks"),
    [
        ("A", "a"),
        ("Ab", "a"),
        ("A A B", "aa-"),
        ("A ba", "aa"),
        ("A A Ba", "aaa"),
        ("ab ac", "aa"),
        ("A bc", "a-"),
    ],
)
def test_the_person_is_whoever_the_files_have_in_common(photos, picks):
    assert chosen(photos.split()) == (picks, None)


@pytest.mark.parametrize("photos", ["ab", "ab ab", "A B", "A A B B", "a"])
def test_nobody_is_chosen_when_it_would_be_a_guess(photos):
    assert chosen(photos.split()) == ("-" * len(photos.split()), None)


def test_existing_samples_pick_the_person_out_of_a_group():
    assert chosen(["bac"], own="a") == ("a", None)


def test_existing_samples_outweigh_any_number_of_files():
    assert chosen(["B", "B", "B", "A"], own="a") == ("---a", None)


def test_a_member_among_the_files_is_left_out():
    assert chosen(["A", "B"], members="b") == ("a-", None)


def test_a_member_beside_an_unknown_face_does_not_prove_who_that_is():
    assert chosen(["ab"], members="b") == ("-", None)


def test_files_that_are_mostly_of_a_member_are_refused_naming_them():
    picks, refusal = chosen(["B", "B", "A"], members="bc")
    assert (picks, refusal.member) == ("---", "b")


def test_another_persons_face_is_refused_for_an_existing_name():
    picks, refusal = chosen(["B"], own="a")
    assert (picks, refusal.member) == ("-", None)


def test_a_profile_needs_less_likeness_than_a_frontal_face():
    world = World()
    own = faces(world, "a", 20)
    mean = unit(sum(face.embedding for face in own))
    face = singleton(Capture(CROP, world.near(mean, 0.4), "a"), CALIBRATIONS[FACE])
    for turned in [], [face]:
        choice = choose({0: Offer([face], face, turned=turned)}, roster(CALIBRATIONS, own), FACE)
        assert list(choice.chosen.values()) == turned


def test_two_children_are_not_one_person_for_being_children():
    world = World()
    childhood = world.direction("child", FACE)
    for child in "ab":
        world.resemble(child, "child", 0.9)
    aware = {m: replace(c, shared=(tuple(childhood),)) for m, c in CALIBRATIONS.items()}
    assert chosen(["A"], members="b", world=world)[1].member == "b"
    assert chosen(["A"], members="b", world=world, calibrations=aware) == ("a", None)


@given(st.lists(st.permutations("Abcd").map("".join) | st.sampled_from("ABC"), min_size=1))
def test_whatever_is_chosen_is_one_person_in_any_order_of_files(photos):
    picks = chosen(photos)[0]
    assert len(np.unique([pick for pick in picks if pick != "-"])) <= 1
    assert chosen(photos[::-1])[0] == picks[::-1]


@pytest.mark.parametrize(
    ("photos", "picks"), [("A aB B", "aa-"), ("A cBd B", "a--"), ("A A aB B B B", "aaa---")]
)
@pytest.mark.parametrize("twin", [False, True])
def test_the_one_who_is_no_member_yet_is_chosen_from_a_mixed_batch(photos, picks, twin):
    assert chosen(photos.split(), members="b", twin=twin) == (picks, None)


def test_a_twin_takes_a_members_face_only_when_there_is_nobody_else():
    assert chosen(["B", "Bc"], members="b", twin=True) == ("bb", None)
    picks, refusal = chosen(["B", "B", "A"], members="b", twin=True)
    assert (picks, refusal.member, refusal.contested) == ("---", "b", True)
