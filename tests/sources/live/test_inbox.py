import threading

import numpy as np
import pytest

from kinfolk.sensing.events import Frame, SensorChange, SensorState, Sound, Tick
from kinfolk.sources.live.inbox import CAUGHT_UP_AFTER_S, MAX_FRAMES, MAX_SOUNDS, Inbox
from kinfolk.words import Modality


def drain(inbox):
    return list(iter(lambda: inbox.get(0), None))


def test_a_backlog_loses_old_frames_but_no_sound_or_change():
    inbox = Inbox()
    inbox.put("hall", SensorChange(0, Modality.FACE, SensorState.WORKING))
    times_s = [n / 100 for n in range(100)]  # One hold-up, and no lasting overload.
    for at_s in times_s:
        inbox.put("hall", Frame(at_s, None))
        inbox.put("hall", Sound(at_s, None))
    events = [event for _, event in drain(inbox)]
    assert [e.at_s for e in events if isinstance(e, Frame)] == times_s[-MAX_FRAMES:]
    assert [e.at_s for e in events if isinstance(e, Sound)] == times_s
    assert isinstance(events[0], SensorChange)
    assert [e.at_s for e in events] == sorted(e.at_s for e in events)


def test_sound_that_nobody_takes_is_bounded():
    inbox = Inbox()
    for at_s in range(10 * MAX_SOUNDS):
        inbox.put("hall", Sound(at_s, None))
    assert len(drain(inbox)) == MAX_SOUNDS


def test_a_busy_room_does_not_hold_up_another():
    inbox = Inbox()
    for room in ["hall"] * 4 + ["den"] * 2:
        inbox.put(room, Tick(0))
    assert [room for room, _ in drain(inbox)] == ["hall", "den", "hall", "den", "hall", "hall"]


def test_an_event_from_another_thread_ends_the_wait():
    inbox = Inbox()
    threading.Timer(0.05, inbox.put, ["hall", Tick(1)]).start()
    assert inbox.get(60) == ("hall", Tick(1))


def serve(cost_s, seconds, sound_s=0.0):
    """Each room has 25 frames a second, whose steps cost so much. Return what each got done."""
    inbox, now_s, sent, done = Inbox(), 0.0, 0, {room: [] for room in cost_s}
    while now_s < seconds:
        while sent / 25 <= now_s:
            for room in cost_s:
                inbox.put(room, Frame(sent / 25, None))
                inbox.put(room, Sound(sent / 25, None))
            sent += 1
        if (delivery := inbox.get(0)) is None:
            now_s = sent / 25
            continue
        room, event = delivery
        spent_s = cost_s[room] if isinstance(event, Frame) else sound_s
        inbox.charge(room, spent_s)
        now_s += spent_s
        done[room].append((now_s, event))
    return inbox, done


def frames(done):
    return [(done_s, event.at_s) for done_s, event in done if isinstance(event, Frame)]


def test_a_crowd_next_door_costs_a_quiet_room_no_frame():
    inbox, done = serve({"party": 0.2, "study": 0.003}, 30, sound_s=0.001)
    assert [at_s for _, at_s in frames(done["study"])][:700] == [n / 25 for n in range(700)]
    assert [inbox.is_behind(room, Modality.FACE, 30) for room in done] == [True, False]
    assert not inbox.is_behind("party", Modality.VOICE, 30)


def test_overloaded_rooms_get_equal_time_whatever_their_frames_cost():
    cost_s = {"hall": 0.05, "den": 0.1, "porch": 0.2}
    _, done = serve(cost_s, 60)
    for room, own in done.items():
        assert len(frames(own)) * cost_s[room] == pytest.approx(20, abs=0.5)


def test_a_room_that_is_behind_goes_on_with_the_newest_frame():
    inbox = Inbox()
    for number in range(MAX_FRAMES * 4):
        inbox.put("hall", Frame(number / 25, None))
        if inbox.is_behind("hall", Modality.FACE, number / 25):
            break
    assert [event.at_s for _, event in drain(inbox)] == [number / 25]


def test_a_backlog_of_sound_does_not_keep_every_frame_waiting():
    inbox, done = serve({"hall": 0.01}, 60, sound_s=0.05)
    assert inbox.is_behind("hall", Modality.VOICE, 60)
    assert np.diff([done_s for done_s, _ in frames(done["hall"])] + [60]).max() < 12


def test_one_hold_up_is_not_behind_and_an_overload_ends_by_itself():
    inbox = Inbox()
    for number in range(MAX_FRAMES + 20):
        inbox.put("hall", Frame(number / 25, None))
    assert not inbox.is_behind("hall", Modality.FACE, 2)
    inbox, _ = serve({"hall": 0.1}, 10)
    assert inbox.is_behind("hall", Modality.FACE, 10)
    assert not inbox.is_behind("hall", Modality.FACE, 10 + CAUGHT_UP_AFTER_S)


def test_urgent_work_comes_before_a_waiting_event():
    inbox = Inbox()
    inbox.put("hall", Tick(0))
    inbox.wake()
    assert [inbox.get(60), inbox.get(60)] == [None, ("hall", Tick(0))]
