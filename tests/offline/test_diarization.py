from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.offline.diarization import Span, UnknownPerson, diarize
from kinfolk.offline.index import Index, roles_of
from kinfolk.offline.observations import Appearance, Observations, Turn
from kinfolk.values import Probe, Verdict
from kinfolk.words import Flaw
from tests.support.vectors import FACE, VOICE, World


class Programme:
    """Each face or turn takes the next two seconds."""

    def __init__(self, voices=("ada",)):
        self.voices = voices
        self.world, self.found, self.at_s = World(), Observations(), 0

    def face(self, name, beside=(), clear=True, named=(None,)):
        """`named` is what the pipeline called it, in equal parts of its time."""
        self.at_s += 2
        track = self.world.track(name, flaws=() if clear else [Flaw.DOUBTFUL])
        seen = Appearance(self.at_s, self.at_s + 2, 0 * track.looks[0].embedding, track)
        for person_id in named:
            track = replace(track, last_s=track.last_s + 2 / len(named))
            seen.see(track, Verdict(person_id, 0.9))
        for other in map(self.found.appearances.get, beside):
            seen.beside.add(other)
            other.beside.add(seen)
        self.found.appearances[self.at_s] = seen
        return self.at_s

    def turn(self, name, named=None, talker=None):
        self.at_s += 2
        embedding = self.world.sample(name, VOICE)
        verdict = Verdict(named, 0.9, log_odds=dict.fromkeys(self.voices, 0.0))
        self.found.turns.append(
            Turn(self.at_s, self.at_s + 2, Probe(embedding, 2), verdict, talker)
        )

    def labels(self):
        spans = diarize(self.found, self.world.galleries("ada"))
        roles = roles_of(spans, {"ada": "Ada"})
        return [
            role.label
            for start_s in sorted(span.start_s for span in spans)
            for role in roles
            if any(s.start <= start_s < s.end for s in role.stretches())
        ]


def test_strangers_are_kept_apart_and_keep_their_numbers_across_cuts():
    programme = Programme()
    for name in "x", "y", "x":
        programme.face(name)
    assert programme.labels() == ["Unknown 1", "Unknown 2", "Unknown 1"]


def test_a_face_that_is_named_late_is_named_from_its_start():
    programme = Programme()
    for name in "ada", "x":
        programme.face(name, named=[None, None, None, "ada"])
    assert programme.labels() == ["Ada", "Unknown 1"]


def test_lookalikes_in_one_picture_are_two_people():
    programme = Programme()
    programme.face("twin", beside=[programme.face("twin")])
    assert programme.labels() == ["Unknown 1", "Unknown 2"]


def test_a_stranger_who_was_seen_to_talk_is_known_off_screen():
    programme = Programme()
    programme.turn("x", talker=programme.face("x"))
    programme.turn("y")
    programme.turn("x")
    assert programme.labels() == ["Unknown 1", "Unknown 1", "Unknown 2", "Unknown 1"]


def test_a_members_unclear_turn_is_named_by_their_other_turns():
    programme = Programme()
    for named in "ada", None, "ada":
        programme.turn("ada", named)
    assert programme.labels() == ["Ada"] * 3


def test_one_turn_with_both_lips_and_name_vouches_for_a_members_other_turns():
    programme = Programme()
    face = programme.face("ada", named=["ada"])
    programme.turn("ada", "ada", talker=face)
    for _ in range(2):
        programme.turn("ada")
    assert programme.labels() == ["Ada"] * 4


def test_a_stranger_who_once_sounds_like_a_member_stays_unknown():
    programme = Programme()
    for named in None, "ada", None:
        programme.turn("x", named)
    assert programme.labels() == ["Unknown 1"] * 3


def test_something_that_was_never_clearly_a_face_is_nobody():
    programme = Programme()
    programme.face("lamp", clear=False)
    assert programme.labels() == []


def test_a_stranger_never_gets_the_label_of_a_member():
    roles = roles_of([Span(UnknownPerson(FACE, 0), FACE, 0, 2, 0)], {"a": "unknown 1"})
    assert (roles[0].person, roles[0].label) == (None, "Unknown 2")


@given(st.lists(st.tuples(st.sampled_from([FACE, VOICE]), st.integers(0, 20), st.integers(1, 5))))
def test_a_persons_stretches_never_overlap_and_cover_just_what_they_did(parts):
    spans = [Span("a", modality, start, start + length, 0.9) for modality, start, length in parts]
    stretches = Index("x", 25, roles_of(spans, {"a": "Ada"})).stretches()
    for at_s in range(25):
        did = {span.modality for span in spans if span.start_s <= at_s < span.end_s}
        told = [(s.seen, s.speaking) for s in stretches if s.start <= at_s < s.end]
        assert told == [(FACE in did, VOICE in did)] * bool(did)


@pytest.mark.parametrize(
    ("voices", "matched", "turns", "label"),
    [
        ((), 2, 3, "Ada"),
        ((), 1, 1, "Unknown 1"),
        ((), 2, 5, "Unknown 1"),
        (["ada"], 3, 3, "Unknown 1"),
    ],
)
def test_lips_alone_name_only_a_member_with_no_voice_sample_and_only_if_they_keep_matching(
    voices, matched, turns, label
):
    programme = Programme(voices)
    face = programme.face("ada", named=["ada"])
    for turn in range(turns):
        programme.turn("x", talker=face if turn < matched else None)
    assert programme.labels() == ["Ada", *[label] * turns]
