from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.daemon.review.group import KEEP_S, VISIT_GAP_S, GroupKind
from kinfolk.daemon.review.groups import MAX_BYTES, MAX_GROUPS, Groups
from kinfolk.values import SAMPLE_RATE_HZ, Clip, Encounter, Verdict
from kinfolk.words import Flaw
from tests.support.vectors import CALIBRATIONS, FACE, VOICE, World, encounter


class Room:
    """Each snippet's source says who it truly is."""

    def __init__(self, seed=0):
        self.world, self.groups, self.now_s = World(seed), Groups(), 0.0

    def show(self, *names, seconds=12, flaws=()):
        """Have people come in and stay, and return their tracks."""
        tracks = [self.world.track(name, flaws=flaws) for name in names]
        for _ in range(seconds):
            self.now_s += 1
            tracks = [
                replace(
                    track, looks=(*track.looks[-3:], *self.world.track(name, flaws=flaws).looks)
                )
                for track, name in zip(tracks, names, strict=True)
            ]
            self.see(tracks, source="+".join(names))
        return tracks

    def see(self, tracks, verdict=Verdict(), source=""):  # noqa: B008 - it is frozen
        faces = [(track, verdict) for track in tracks]
        self.groups.see("home", faces, source, CALIBRATIONS[FACE], self.now_s)

    def hear(self, name, talking=(), silent=(), clip=None):
        self.now_s += 40
        utterance = self.world.utterance(name)
        utterance = replace(utterance, clip=clip or utterance.clip)
        self.groups.hear(
            encounter(utterance, talking, silent), name, CALIBRATIONS[VOICE], self.now_s
        )

    def overhear(self, name, kind=GroupKind.VOICE, flaws=()):
        self.now_s += 4
        heard = encounter(self.world.utterance(name, flaws=flaws))
        self.groups.overhear(heard, name, CALIBRATIONS[VOICE], self.now_s, kind)

    def later(self):
        self.see([])
        self.now_s += VISIT_GAP_S

    def asked(self):
        return [group for group in self.groups.all() if group.is_asked]


def whose(group, modality):
    return {snippet.source for snippet in group.snippets if snippet.modality is modality}


@pytest.fixture
def room():
    return Room()


def test_a_passer_by_is_asked_about_only_on_coming_again(room):
    room.show("Eli", seconds=3)
    assert not room.asked()
    room.later()
    room.show("Eli", seconds=3)
    (group,) = room.asked()
    assert (group.visits, group.count(FACE), group.rooms) == (2, 6, ["home"])


def test_faces_too_poor_to_enroll_make_no_group(room):
    room.show("Eli", flaws=[Flaw.DARK])
    assert not room.groups.all()


def test_twins_who_come_together_get_a_group_each(room):
    room.world.resemble("twin", "Eli", 0.9)
    room.show("Eli", "twin")
    assert len(room.asked()) == 2


@given(st.integers(0, 1000), st.lists(st.sampled_from("ABCD"), max_size=8))
def test_no_group_mixes_relatives(seed, visits):
    room = Room(seed)
    for name in "BCD":
        room.world.resemble(name, "A", 0.6)
    for name in visits:
        room.show(name, seconds=4)
        room.later()
    assert all(len(whose(group, FACE)) == 1 for group in room.groups.all())


def test_a_track_that_passes_to_another_face_adds_nothing_of_it(room):
    (track,) = room.show("Eli", seconds=1)
    for _ in range(3):
        track = replace(track, looks=(*track.looks, *room.world.track("Finn").looks))
        room.see([track], source="Finn")
    assert [whose(group, FACE) for group in room.groups.all()] == [{"Eli"}]


def test_a_member_who_was_unknown_at_first_leaves_no_group(room):
    tracks = room.show("Ada")
    room.see(tracks, Verdict("Ada", 0.99, sure=True))
    assert not room.groups.all()


def test_a_voice_joins_a_face_after_three_talking_checks(room):
    tracks = room.show("Eli")
    (group,) = room.asked()
    counts = []
    for _ in range(5):
        room.hear("Eli", talking=tracks)
        counts.append(group.count(VOICE))
    assert counts == [0, 0, 3, 3, 3]


def test_a_television_that_passes_the_talking_check_now_and_then_joins_nobody(room):
    tracks = room.show("Eli")
    for turn in range(200):
        room.hear("television", *((tracks, ()) if turn % 5 == 4 else ((), tracks)))
    (group,) = room.groups.all()
    assert not whose(group, VOICE)
    for _ in range(3):
        room.hear("Eli", talking=tracks)
    assert whose(group, VOICE) == {"Eli"}


def test_three_different_voices_do_not_add_up(room):
    tracks = room.show("Eli")
    for name in ("one", "two", "three"):
        room.hear(name, talking=tracks)
    assert not whose(room.asked()[0], VOICE)


def test_a_voice_joins_nobody_while_two_faces_seem_to_talk(room):
    tracks = room.show("Eli", "Finn")
    for _ in range(5):
        room.hear("Eli", talking=tracks)
    assert [group.count(VOICE) for group in room.asked()] == [0, 0]


def test_a_silent_face_is_checked_less_and_less_often(room):
    tracks, checks = tuple(room.show("Eli")), []
    lips = SimpleNamespace(synchrony=lambda track: checks.append(track) or -3)
    for second in range(0, 3000, 3):
        heard = Encounter("home", tracks, room.world.utterance("television"), lips)
        room.groups.hear(heard, "", CALIBRATIONS[VOICE], room.now_s + second)
    assert 50 < len(checks) < 150


def test_a_voice_with_no_face_is_asked_about_only_on_coming_again(room):
    for speaker in range(100):
        room.overhear(f"television {speaker}")
    room.overhear("Eli")
    assert not room.asked()
    assert len(room.groups.all()) == MAX_GROUPS[GroupKind.VOICE]
    room.later()
    room.overhear("Eli")
    assert [whose(group, VOICE) for group in room.asked()] == [{"Eli"}]


def test_commands_are_asked_about_at_once_and_by_speaker(room):
    for name in ("Eli", "Finn", "Eli"):
        room.overhear(name, GroupKind.COMMAND)
    room.overhear("Gus", GroupKind.COMMAND, flaws=[Flaw.SHORT])
    room.overhear("Hal", GroupKind.COMMAND, flaws=[Flaw.SHORT, Flaw.BACKGROUND])
    assert [(whose(g, VOICE), len(g.snippets)) for g in room.asked()] == [
        ({"Eli"}, 2),
        ({"Finn"}, 1),
        ({"Gus"}, 1),
    ]


def test_someone_who_keeps_coming_outlasts_a_stream_of_new_faces(room):
    for _ in range(2):
        room.show("Eli", seconds=3)
        room.later()
    for actor in range(60):
        room.show(f"actor {actor}", seconds=3)
    assert len(room.groups.all()) == MAX_GROUPS[GroupKind.VISITOR]
    assert [whose(group, FACE) for group in room.asked()] == [{"Eli"}]


def test_memory_is_bounded_in_bytes(room):
    longest = Clip(np.ones(10 * SAMPLE_RATE_HZ, np.float32))
    for guest in range(12):
        tracks = room.show(f"guest {guest}", seconds=2)
        for _ in range(3):
            room.hear(f"guest {guest}", talking=tracks, clip=longest)
    held = sum(len(s.contents) for group in room.groups.all() for s in group.snippets)
    assert MAX_BYTES / 2 < held <= MAX_BYTES


def test_someone_dismissed_is_not_asked_about_again_and_nothing_of_them_is_taken(room):
    room.show("Eli")
    room.groups.dismiss(room.asked()[0])
    room.later()
    tracks = room.show("Eli")
    for _ in range(3):
        room.hear("Eli", talking=tracks)
    assert not room.asked()
    assert room.groups.size_bytes() == 0


def test_groups_expire_unless_they_are_kept(room):
    room.show("Eli", "Finn")
    kept, _ = room.asked()
    room.groups.keep(kept)
    room.groups.expire(room.now_s + KEEP_S - 1)
    assert len(room.asked()) == 2
    room.groups.expire(room.now_s + KEEP_S)
    assert room.groups.all() == [kept]
