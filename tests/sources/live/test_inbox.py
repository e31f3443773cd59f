import math
import threading

from kinfolk.sensing.events import Frame, SensorChange, SensorState, Sound, Tick
from kinfolk.sources.live.inbox import MAX_FRAMES, MAX_SOUNDS, Inbox
from kinfolk.words import Modality


def drain(inbox):
    return list(iter(lambda: inbox.get(0), None))


def test_a_backlog_loses_old_frames_but_no_sound_or_change():
    inbox = Inbox()
    inbox.put("hall", SensorChange(0, Modality.FACE, SensorState.WORKING))
    for at_s in range(100):
        inbox.put("hall", Frame(at_s, None))
        inbox.put("hall", Sound(at_s, None))
    events = [event for _, event in drain(inbox)]
    assert [e.at_s for e in events if isinstance(e, Frame)] == list(range(100))[-MAX_FRAMES:]
    assert [e.at_s for e in events if isinstance(e, Sound)] == list(range(100))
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


def test_sound_that_may_wait_ends_no_wait_but_comes_with_the_next_frame():
    inbox, taken = Inbox(), []
    inbox.charge("hall", 0, sound_due_s=math.inf)
    waiting = threading.Thread(target=lambda: taken.append(inbox.get(60)))
    waiting.start()
    while not inbox._arrival._waiters:
        waiting.join(0.01)
    inbox.put("hall", sound := Sound(0, None))
    waiting.join(0.2)
    assert not taken
    inbox.put("hall", Frame(1, None))
    waiting.join(60)
    assert taken == [("hall", sound)]
