import pytest

from kinfolk.lab.scenarios.labels import Labels, PlacedSpan, PresenceLabel, TurnLabel
from kinfolk.lab.scenarios.scoring import (
    PresenceScorer,
    Scores,
    ToldTurn,
    VisitScore,
    score_lesson,
    score_turns,
)
from kinfolk.words import Modality

MEMBERS = ("Ada", "Ben")
LEFT, RIGHT = (0, 0, 0.5, 1), (0.5, 0, 0.5, 1)


def here(who, from_s, to_s, **where):
    return PresenceLabel(who=who, from_s=from_s, to_s=to_s, **where)


def says(who, from_s, to_s, command=False):
    return TurnLabel(who=who, from_s=from_s, to_s=to_s, command=command)


def told(name, from_s, to_s, command=False):
    return ToldTurn(from_s, to_s, to_s - from_s, name, command)


def presence(labels, *stays, faces=(), bodies=()):
    """Score a minute in which the pipeline told of these stays, with `leave_after_s` at 5."""
    scores = Scores()
    scorer = PresenceScorer(scores, Labels(MEMBERS, labels, None), leave_after_s=5)
    scorer.named_faces, scorer.named_bodies = faces, bodies
    for at_s in range(60):
        scorer.pass_time(at_s)
        for name, from_s, to_s in stays:
            if at_s in (from_s, to_s):
                (scorer.arrive if at_s == from_s else scorer.leave)(name, at_s)
        scorer.listed = [name for name, from_s, to_s in stays if from_s <= at_s < to_s]
        if bool(scorer.listed) != scorer.is_occupied:
            scorer.is_occupied = bool(scorer.listed)
            (scorer.occupy if scorer.listed else scorer.vacate)(at_s)
    scorer.pass_time(60)
    scorer.finish(60)
    return scores


def speakers(labels, *turns):
    score_turns(scores := Scores(), Labels(MEMBERS, None, labels), turns)
    return scores


def test_a_late_arrival_costs_time_and_the_wait_before_leaving_costs_nothing():
    scores = presence([here("Ada", 10, 30)], ("Ada", 15, 35))
    assert (scores.member_right_s, scores.member_s) == pytest.approx((15, 20))
    assert (scores.occupied_right_s, scores.occupied_s) == pytest.approx((15, 20))
    assert scores.visits == [VisitScore(1, 5, 0)]
    assert scores.wrong_name_s == scores.falsely_occupied_s == 0
    assert scores.false_arrivals == scores.false_departures == 0


def test_a_visitor_under_a_members_name_is_a_wrong_name_and_a_false_arrival():
    scores = presence([here("Guest", 10, 30)], ("Ben", 11, 23))
    assert scores.wrong_name_s == pytest.approx(12)
    assert (scores.visitor_right_s, scores.visitor_s) == pytest.approx((0, 20))
    assert scores.false_arrivals_an_hour == pytest.approx(60)
    assert scores.visits[0].start_delay_s == 1


def test_a_member_taken_for_a_stranger_is_a_false_arrival_but_no_wrong_name():
    scores = presence([here("Ada", 0, 60)], (None, 0, 60))
    assert (scores.false_arrivals, scores.wrong_name_s, scores.member_right_s) == (1, 0, 0)
    assert scores.occupied_right_s == pytest.approx(60)


def test_each_visitor_may_arrive_once():
    guests = [here("Guest", 0, 60), here("Other", 0, 60)]
    assert presence(guests, *[(None, 2, 60)] * 2).false_arrivals == 0
    assert presence(guests, *[(None, 2, 60)] * 3).false_arrivals == 1
    assert presence(guests, (None, 6, 60)).visitor_right_s == pytest.approx(54)


def test_a_stay_that_outlasts_its_wait_is_wrong():
    scores = presence([here("Ada", 0, 10)], ("Ada", 0, 40))
    assert scores.wrong_name_s == scores.falsely_occupied_s == pytest.approx(22)


def test_dropping_and_greeting_somebody_who_never_left_are_both_false():
    stays = ("Ada", 0, 20), ("Ada", 40, 60)
    scores = presence([here("Ada", 0, 30), here("Ada", 30, 60)], *stays)
    assert (scores.false_departures, scores.false_arrivals) == (1, 1)
    scores = presence([here("Ada", 0, 15), here("Ada", 40, 60)], *stays)
    assert (scores.false_departures, scores.false_arrivals) == (0, 0)
    assert [visit.is_right for visit in scores.visits] == [True, True]


@pytest.mark.parametrize(
    ("spans", "visit", "is_right"),
    [
        ([(12, 38)], VisitScore(1, 2, 3), True),
        ([(13, 35)], VisitScore(1, 3, 0), False),
        ([(10, 39)], VisitScore(1, 0, 4), False),
        ([(10, 99)], VisitScore(1, 0, 25), False),
        ([(1, 3), (10, 20), (22, 35)], VisitScore(2, 0, 0), False),
        ([], VisitScore(0), False),
    ],
)
def test_a_visit_is_right_as_one_span_that_begins_and_ends_in_time(spans, visit, is_right):
    labels = [here("Ada", 10, 25), here("Guest", 20, 30)]
    [found] = presence(labels, *((None, *span) for span in spans)).visits
    assert (found, found.is_right) == (visit, is_right)


def test_a_screen_is_timed_from_its_first_playing_and_one_elsewhere_is_false():
    screens = [PlacedSpan(from_s=from_s, place=LEFT) for from_s in (9, 2)]
    screens.append(PlacedSpan(place=(0.9, 0.9, 0.1, 0.1)))
    scorer = PresenceScorer(scores := Scores(), Labels(MEMBERS, [], None, screens), 5)
    scorer.arrive(None, 3)
    scorer.see_screens({"a": (0.2, 0.5)}, 7)
    scorer.see_screens({"a": (0.2, 0.5), "b": (0.7, 0.5)}, 8)
    scorer.arrive("Ada", 9)
    scorer.finish(10)
    assert (scores.screen_delays_s, scores.false_screens) == ([None, 5], 1)
    assert (scores.false_arrivals, scores.false_arrivals_with_screen) == (2, 1)


@pytest.mark.parametrize("named", ["faces", "bodies"])
def test_names_that_stay_behind_when_two_members_cross_are_wrong(named):
    labels = [
        here("Ada", 0, 60, place=LEFT, moves_to=RIGHT),
        here("Ben", 0, 60, place=RIGHT, moves_to=LEFT),
    ]
    points = [("Ada", (0.3, 0.5)), ("Ben", (0.7, 0.5))]
    scores = presence(labels, ("Ada", 0, 60), ("Ben", 0, 60), **{named: points})
    assert scores.wrong_name_s == pytest.approx(24, abs=0.2)


def test_an_empty_room_is_scored_and_an_unlabelled_one_is_not():
    assert presence([], (None, 5, 20)).false_arrivals == 1
    assert presence(None, ("Ada", 5, 20)) == Scores()
    assert speakers([], told("Ada", 0, 1)).stray_names == 1
    assert speakers(None, told("Ada", 0, 1)) == Scores()


def test_turns_are_right_wrong_or_unknown_and_one_wrong_part_spoils_a_turn():
    labels = [says("Ada", at_s, at_s + 5) for at_s in range(0, 50, 10)]
    turns = [told("Ada", 0, 3), told(None, 3, 5), told("Ben", 10, 14), told(None, 20, 24)]
    scores = speakers(labels, *turns, told("Ada", 30, 32), told("Ben", 32, 35))
    assert (scores.turns_right, scores.turns_wrong, scores.turns_unknown) == (1, 2, 2)


def test_short_turns_include_those_in_which_no_speech_was_found():
    labels = [says("Ada", 0, 5), says("Ada", 10, 15), says("Ada", 20, 25), says("Ada", 30, 31)]
    scores = speakers(labels, told("Ada", 1, 2), told("Ada", 10, 14), told("Ada", 29, 33))
    assert (scores.short_turns_right, scores.short_turns) == (2, 3)


def test_a_stranger_is_named_though_the_member_spoke_a_moment_before():
    labels = [says("Ada", 0, 3), says("Guest", 3, 6), says("Guest", 10, 12)]
    scores = speakers(labels, told("Ada", 2.8, 6), told(None, 10, 12))
    assert (scores.stranger_turns_named, scores.stranger_turns, scores.turns_right) == (1, 2, 0)


def test_a_member_may_be_named_over_a_television():
    scores = speakers([says("Television", 0, 60), says("Ada", 10, 13)], told("Ada", 9, 14))
    assert (scores.turns_right, scores.stranger_turns_named) == (1, 0)


def test_only_the_satellite_answers_for_a_command():
    labels = [says("Television", 0, 60), says("Ada", 10, 12, command=True)]
    scores = speakers(labels, told("Ada", 9, 14), told(None, 10, 13, command=True))
    assert (scores.turns_unknown, scores.stranger_turns_named, scores.stray_names) == (1, 0, 0)
    assert speakers(labels, told("Ben", 10, 13, command=True)).turns_wrong == 1


@pytest.mark.parametrize(
    ("span_s", "wrong", "unverified"),
    [((0, 3), 0, 0), ((4, 6), 0, 1), ((6, 10), 1, 0), ((20, 23), 1, 0)],
)
def test_a_voice_lesson_is_checked_against_who_spoke(span_s, wrong, unverified):
    labels = Labels(MEMBERS, None, [says("Ada", 0, 6), says("Television", 4, 10)])
    score_lesson(scores := Scores(), Modality.VOICE, "Ada", labels.heard(*span_s))
    assert scores == Scores(voice_lessons=1, lessons_wrong=wrong, lessons_unverified=unverified)


@pytest.mark.parametrize(
    ("present", "wrong", "unverified"),
    [
        ([here("Ada", 0, 9, place=LEFT), here("Guest", 0, 9, place=RIGHT)], 0, 0),
        ([here("Ada", 0, 9, place=RIGHT), here("Guest", 0, 9, place=LEFT)], 1, 0),
        ([here("Ada", 0, 9), here("Guest", 0, 9)], 0, 1),
        (None, 0, 1),
    ],
)
def test_a_face_lesson_is_checked_against_who_was_at_that_place(present, wrong, unverified):
    truth = Labels(MEMBERS, present, None).seen((0.2, 0.5), 5)
    score_lesson(scores := Scores(), Modality.FACE, "Ada", truth)
    assert scores == Scores(face_lessons=1, lessons_wrong=wrong, lessons_unverified=unverified)
