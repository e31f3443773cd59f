from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Calibration
from kinfolk.pipeline.events import Departure, Hold, Topic
from kinfolk.pipeline.naming import FaceNamer, NamingParameters
from kinfolk.pipeline.person_tracks import PersonNamer, PersonParameters
from kinfolk.pipeline.presence import PresenceParameters, RoomPresence
from kinfolk.values import Body, Box, Look, Track, Verdict
from kinfolk.words import Flaw, Modality

ADA = Verdict("ada", 0.99, nearest_id="ada")
SURELY_ADA = replace(ADA, sure=True)
UNKNOWN_AFTER_S = PersonParameters().stranger_after_s
NAMES = {"ada": "Ada", "bob": "Bob"}


class Room(RoomPresence):
    """Naming and presence, joined as in the pipeline, for verdicts that the test gives."""

    def __init__(self):
        super().__init__("hall", PresenceParameters(leave_after_s=30), Calibration(0.5, 0.3))
        self._namer, self.people = FaceNamer(NamingParameters()), PersonNamer(PersonParameters())
        self.calibrations = {Modality.FACE: Calibration(0.5, 0.3)}
        self._verdicts, self.pooled, self.told = {}, None, []

    def judge_embedding(self, modality, embedding):
        return self.pooled or self._verdicts[embedding.argmax()]

    def leans(self, modality, verdict):
        return verdict.nearest_id is not None and verdict.confidence > 0.15

    def look(self, seen, at_s):
        """Take a fresh look at faces and bodies. Return the people who are listed."""
        bodies = [body for body in seen if isinstance(body, Body)]
        faces = [face for face in seen if face not in bodies]
        self._verdicts |= {track.id: verdict for track, verdict in faces}
        tracks = [replace(t, looks=(replace(t.looks[0], at_s=at_s),)) for t, _ in faces]
        named = self._namer.name(tracks, self._verdicts, self.stays)
        people = self.people.name(bodies, named, self, at_s)
        self.see(people, at_s)
        return [person for person in people if person.verdict.person_id or person.is_stranger]

    def say(self, verdict, at_s, talker=None):
        self.people.hear(verdict, talker, self)
        self.hear(verdict, talker is not None, at_s, at_s)

    def count(self, topic):
        return sum(event.topic is topic for event in self.told)


def face(name, nearest=None, track=1, alive=True, size=100, flaws=(), confidence=0.6, frontal=True):
    box, confidence = Box(0, 0, size, size), 0.99 if name else confidence
    look = Look(0, box, None, unit(np.eye(8)[track]), frozenset(flaws), frontal)
    odds = {"ada": -9, "bob": -9} | {nearest or name: np.log(confidence / (1 - confidence))}
    verdict = Verdict(name, confidence, nearest_id=nearest or name, log_odds=odds)
    return Track(track, 0, 0, box, (look,), alive), verdict


def body(id=1, face=None):
    return Body(id, Box(0, 0, 200, 600), face)


def watch(presence, seconds, *faces):
    for second in seconds:
        presence.look(faces, second)
        presence.pass_time(False, second)
        presence.told += presence.report(NAMES)
    return set(presence.stays)


@given(st.lists(st.floats(0.1, 29.9), min_size=1, max_size=20))
def test_gaps_shorter_than_the_wait_never_end_a_stay(gaps_s):
    presence, now_s = Room(), 0
    for gap_s in gaps_s:
        watch(presence, [now_s], face("ada"))
        now_s += gap_s
        assert watch(presence, [now_s]) == {"ada"}
    assert watch(presence, [now_s + 30]) == set()


def test_a_turned_head_keeps_its_name_and_is_no_visitor():
    presence = Room()
    watch(presence, [0], face("ada"))
    assert watch(presence, range(1, 100), face(None, nearest="ada")) == {"ada"}
    assert presence.stays["ada"].confidence == 0.6


def test_a_visitor_who_was_misnamed_once_does_not_keep_the_name():
    presence, visitor = Room(), face(None, nearest="ada", confidence=0.1)
    watch(presence, [0], face("ada"))
    assert presence.look([visitor], 1) == []
    assert watch(presence, range(1, 29), visitor) == {"ada"}
    assert watch(presence, range(29, 40), visitor) == {None}


def test_a_name_is_not_kept_once_the_evidence_points_elsewhere():
    presence = Room()
    watch(presence, [0], face("ada"))
    assert watch(presence, range(1, 40), face(None, nearest="bob", confidence=0.4)) == {None}


def test_a_kept_name_yields_to_the_face_that_earns_it():
    presence = Room()
    watch(presence, [0], face("ada"))
    counted = presence.look([face(None, nearest="ada"), face("ada", track=2)], 1)
    assert [(f.face.id, f.verdict.person_id) for f in counted] == [(2, "ada")]


def test_a_new_face_does_not_inherit_the_last_name():
    presence = Room()
    watch(presence, [0], face("ada"))
    assert watch(presence, range(1, 40), face(None, nearest="ada", track=2)) == set()


def test_a_member_walking_in_is_not_first_announced_as_unknown():
    assert watch(Room(), [0, UNKNOWN_AFTER_S - 0.1], face(None)) == set()


def test_someone_unknown_who_turns_out_to_be_a_member_leaves_at_once():
    presence = Room()
    assert watch(presence, range(5), face(None)) == {None}
    assert watch(presence, [5], face("ada")) == {"ada"}


def test_visitors_are_counted_and_the_largest_face_is_nearest():
    presence = Room()
    watch(presence, range(5), face(None), face(None, track=2), face("ada", track=3, size=200))
    assert presence.stays[None].count == 2
    assert presence.nearest == ("ada",)


def test_portraits_and_objects_are_not_present():
    portrait, coat = face("ada", alive=False), face(None, track=2, flaws=[Flaw.DOUBTFUL])
    assert watch(Room(), range(10), portrait, coat) == set()


def test_a_television_does_not_make_the_viewer_speak_or_add_a_visitor():
    presence = Room()
    watch(presence, [0], face("ada"))
    presence.hear(ADA, True, 0, 0)
    assert presence.speaking == ("ada",)
    presence.hear(Verdict(), False, 1, 1)
    assert presence.speaking == ()
    assert set(presence.stays) == {"ada"}


def test_a_voice_alone_is_presence_and_each_modality_expires_by_itself():
    presence = Room()
    presence.hear(ADA, False, 0, 0)
    watch(presence, [10], face("ada"))
    assert presence.stays["ada"].modalities == tuple(Modality)
    watch(presence, [35])
    assert presence.stays["ada"].modalities == (Modality.FACE,)
    assert presence.speaking == ()


def named_body():
    presence = Room()
    watch(presence, [0], face("ada"), body(face=1))
    return presence


def test_a_name_stays_with_a_body_and_ends_after_it():
    presence = named_body()
    assert watch(presence, range(1, 2000), body()) == {"ada"}
    assert (presence.present[0].held_by, presence.present[0].modalities) == ("body", ("face",))
    assert watch(presence, range(2000, 2031)) == set()
    assert [event.topic for event in presence.told] == ["occupied", "arrived", "left", "vacated"]


def test_a_body_with_no_face_is_occupancy_and_no_stranger():
    presence = Room()
    assert watch(presence, range(100), body()) == set()
    assert presence.occupancy.held_by is Hold.BODY
    assert [event.topic for event in presence.told] == ["occupied"]


def test_a_body_that_may_be_another_s_has_no_name():
    assert watch(named_body(), range(1, 32), body(2), body(3)) == set()


def test_a_bowed_head_is_never_a_stranger_and_takes_no_name_away():
    bowed = face(None, track=2, frontal=False), body(face=2)
    assert watch(Room(), range(100), *bowed) == set()
    assert watch(named_body(), range(1, 100), *bowed) == {"ada"}


def test_a_clear_look_at_somebody_else_takes_the_name_from_a_body():
    presence = named_body()
    assert presence.look([face(None, track=2), body(face=2)], 1) == []
    assert watch(presence, range(2, 40), body()) == set()


def test_a_name_from_a_glimpse_of_a_profile_does_not_outlast_it():
    presence = Room()
    assert watch(presence, [0], face("ada", frontal=False), body(face=1)) == {"ada"}
    assert watch(presence, range(1, 32), body()) == set()


def test_a_glimpse_does_not_outweigh_what_a_body_has_shown():
    glimpse = face("bob", track=2, frontal=False), body(face=2)
    assert watch(named_body(), range(1, 40), *glimpse) == {"ada"}
    presence = Room()
    watch(presence, range(5), face(None), body(face=1))
    assert watch(presence, range(5, 40), *glimpse) == {None}
    assert watch(presence, [40], face("bob", track=3), body(face=3)) == {"bob"}


def test_a_spoilt_face_on_a_body_that_was_surely_a_member_s_is_no_stranger():
    def after(similarity):
        presence, (track, _) = Room(), face("ada")
        watch(presence, [0], (track, SURELY_ADA), body(face=1))
        track, verdict = face(None, "ada", track=2, confidence=0.03)
        spoilt = track, replace(verdict, similarity=similarity)
        return watch(presence, range(1, 40), spoilt, body(face=2))

    assert after(0.3) == {"ada"}
    assert after(0.05) == {None}


def test_a_stranger_who_turns_away_for_long_arrives_once():
    presence = Room()
    watch(presence, range(5), face(None), body(face=1))
    assert watch(presence, range(5, 100), body()) == {None}
    watch(presence, range(100, 110), face(None), body(face=1))
    assert [event.face_id for event in presence.told if event.topic is Topic.ARRIVED] == [1]


def test_another_stranger_s_face_on_the_same_body_is_another_arrival():
    presence = Room()
    watch(presence, range(5), face(None), body(face=1))
    watch(presence, range(5, 10), face(None, track=2), body(face=2))
    assert [event.face_id for event in presence.told if event.topic is Topic.ARRIVED] == [1, 2]


def test_a_stranger_who_crossed_a_member_is_not_announced_again_nor_kept_once_one_has_gone():
    def crossed():
        presence = Room()
        watch(presence, range(5), face(None), body(face=1), face("ada", track=2), body(2, face=2))
        assert watch(presence, range(5, 100), body(3), body(4)) == {None}
        return presence

    presence = crossed()
    watch(presence, range(100, 110), face(None), body(3, face=1), body(4))
    assert presence.count(Topic.ARRIVED) == 2
    assert watch(crossed(), range(100, 140), body(3)) == set()


def test_a_small_face_needs_more_looks_to_be_a_stranger_and_must_be_like_no_member():
    presence, small = Room(), face(None, flaws=[Flaw.FAR])
    assert watch(presence, range(10), small) == set()
    assert watch(presence, range(10, 15), small) == {None}
    assert watch(Room(), range(100), face(None, "ada", flaws=[Flaw.FAR], confidence=0.3)) == set()


def test_a_face_that_is_more_likely_a_member_s_than_not_is_no_stranger():
    assert watch(Room(), range(100), face(None, "ada", confidence=0.85)) == set()
    assert watch(Room(), range(10), face(None, "ada", confidence=0.3)) == {None}


def test_small_faces_add_up_over_a_body():
    presence = Room()
    presence.pooled = ADA
    for second in range(1, 7):
        assert not presence.stays
        glimpse = face(None, "ada", track=second, flaws=[Flaw.FAR], confidence=0.4)
        watch(presence, [second], glimpse, body(face=second))
    assert set(presence.stays) == {"ada"}


def after_speech(verdict, *seen, talker=None):
    presence = Room()
    watch(presence, range(2), *seen)
    presence.say(verdict, 2, talker)
    return watch(
        presence, range(2, 60), *(replace(b, face_id=None) for b in seen if isinstance(b, Body))
    )


def test_a_voice_names_a_body_only_where_it_can_be_no_other():
    assert after_speech(SURELY_ADA, body()) == {"ada"}
    assert after_speech(ADA, body()) == set()
    assert after_speech(SURELY_ADA, body(), body(2)) == set()
    assert after_speech(SURELY_ADA, face(None), body(face=1)) == set()
    profile = face(None, frontal=False)
    assert after_speech(ADA, profile, body(face=1), body(2), talker=1) == {"ada"}


def test_a_rejected_name_does_not_come_back_by_the_body():
    presence = named_body()
    presence.drop("ada")
    presence.people.drop(["ada"])
    presence.say(SURELY_ADA, 1)
    assert watch(presence, range(1, 40), body()) == set()
    assert presence.count(Topic.VACATED) == 0


def test_the_occupancy_sensor_holds_a_stay_and_ends_it_soon():
    presence = Room()
    watch(presence, [0], face("ada"))
    presence.read(True, 1)
    assert watch(presence, range(1, 500)) == {"ada"}
    assert presence.present[0].held_by is presence.occupancy.held_by is Hold.SENSOR
    presence.read(False, 500)
    assert watch(presence, range(500, 505)) == {"ada"}
    assert watch(presence, [505]) == set()
    assert [(e.topic, e.reason) for e in presence.told[2:]] == [
        ("left", Departure.GONE),
        ("vacated", Departure.GONE),
    ]


def test_the_occupancy_sensor_names_nobody_and_does_not_overrule_the_camera():
    presence = Room()
    presence.read(True, 0)
    assert watch(presence, range(5)) == set()
    assert presence.occupancy.held_by is Hold.SENSOR
    watch(presence, [5], face("ada"), body(face=1))
    presence.read(False, 6)
    watch(presence, range(6, 60), body())
    assert presence.count(Topic.LEFT) == 0


def test_a_sensor_that_flickers_or_cannot_be_heard_ends_nothing_early():
    for later, waited_s in (True, 100), (None, 29):
        presence = Room()
        watch(presence, [0], face("ada"))
        for at_s, reading in enumerate([True, False, later]):
            presence.read(reading, at_s)
        assert watch(presence, range(2, waited_s)) == {"ada"}


def test_the_sensor_does_not_hold_somebody_who_left_while_another_stayed():
    presence = Room()
    presence.read(True, 0)
    watch(presence, [0], face("ada"), face("bob", track=2))
    watch(presence, [1], face("bob", track=2))
    assert watch(presence, range(2, 100)) == {"bob"}


def test_nor_does_it_when_the_other_has_no_name():
    presence = named_body()
    presence.read(True, 0)
    assert watch(presence, range(1, 40), body(2)) == set()


def test_a_face_in_another_room_outweighs_a_body_but_no_later_face_or_voice():
    presence = named_body()
    watch(presence, range(1, 10), body())
    assert presence.has_moved_on("ada", since_s=8, at_s=9)
    presence.say(ADA, 10)
    assert not presence.has_moved_on("ada", since_s=8, at_s=20)
