import pytest

from kinfolk.frontends.mqtt.entities import as_state, occupants, room_of
from kinfolk.pipeline.events import Presence
from kinfolk.words import Modality


def presence(person="Ada", room="kitchen", by=Modality.FACE, last_seen=100.0, count=1):
    return Presence(person, person, room, 0.9, (by,), False, False, last_seen, count, None)


@pytest.mark.parametrize("name", ["None", "unknown", "Unavailable", "not_home", "(nobody)"])
def test_a_name_that_is_also_a_state_is_quoted(name):
    assert as_state(name) == f"“{name}”"


@pytest.mark.parametrize("name", ["Zoë", "a/b", "#1", "{{ x }}", "=1+1"])
def test_other_names_are_their_own_state(name):
    assert as_state(name) == name


def test_a_person_is_where_they_are_seen_rather_than_where_they_are_overheard():
    overheard = presence(room="hall", by=Modality.VOICE, last_seen=101)
    assert room_of([overheard, presence()]) == "kitchen"
    assert room_of([overheard, presence(last_seen=90)]) == "hall"
    assert room_of([]) is None


def test_occupants_count_the_unknown_and_fit_in_a_state():
    shown = occupants([presence("unknown"), presence(None, count=2)])
    assert (shown["state"], shown["count"]) == ("“unknown”, (someone unknown)", 3)
    crowd = occupants([presence(letter * 100) for letter in "abc"])
    assert len(crowd["state"]) == 255
    assert len(crowd["people"]) == 3
