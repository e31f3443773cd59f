from dataclasses import replace

import pytest

from kinfolk.frontends.mqtt.entities import as_state, occupants, whereabouts
from kinfolk.pipeline.events import Hold, Presence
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
    assert whereabouts([overheard, presence()]).room == "kitchen"
    assert whereabouts([overheard, presence(last_seen=90)]).room == "hall"
    assert whereabouts([]) is None


def test_a_body_counts_for_more_than_a_voice_and_a_sensor_for_less():
    overheard = replace(presence(room="hall", by=Modality.VOICE), held_by=Hold.VOICE)
    followed = replace(presence(), modalities=(), held_by=Hold.BODY)
    held = replace(presence(room="study", last_seen=120), held_by=Hold.SENSOR)
    assert whereabouts([held, overheard, followed]) == followed
    assert whereabouts([held, overheard]) == overheard
    assert whereabouts([held]) == held


def test_occupants_count_the_unknown_and_fit_in_a_state():
    shown = occupants([presence("unknown"), presence(None, count=2)])
    assert (shown["state"], shown["count"]) == ("“unknown”, (someone unknown)", 3)
    crowd = occupants([presence(letter * 100) for letter in "abc"])
    assert len(crowd["state"]) == 255
    assert len(crowd["people"]) == 3
