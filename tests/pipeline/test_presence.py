import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinfolk.arbiter.vectors import unit
from kinfolk.calibration import Calibration
from kinfolk.pipeline.naming import NamingParameters, TrackNamer
from kinfolk.pipeline.presence import PresenceParameters, RoomPresence
from kinfolk.values import Box, Look, Track, Verdict
from kinfolk.words import Flaw, Modality

ADA = Verdict("ada", 0.99, nearest_id="ada")
UNKNOWN_AFTER_S = NamingParameters().unknown_after_s


class Room(RoomPresence):
    """Naming and presence, joined as in the pipeline, for verdicts that the test gives."""

    def __init__(self):
        super().__init__("hall", PresenceParameters(leave_after_s=30), Calibration(0.5, 0.3))
        self._namer = TrackNamer(NamingParameters())

    def look(self, faces, at_s):
        """Return the tracks that count."""
        verdicts = {track.id: verdict for track, verdict in faces}
        tracks = self._namer.name([track for track, _ in faces], verdicts, self.stays, at_s)
        self.see(tracks, self._namer.names, at_s)
        return [track for track in tracks if not track.skipped]


def face(name, nearest=None, track=1, alive=True, size=100, flaws=(), confidence=0.6):
    box = Box(0, 0, size, size)
    look = Look(0, box, None, unit(np.eye(8)[track]), frozenset(flaws))
    verdict = Verdict(name, 0.99 if name else confidence, nearest_id=nearest or name)
    return Track(track, 0, 0, box, (look,), alive), verdict


def watch(presence, seconds, *faces):
    for second in seconds:
        presence.look(faces, second)
        presence.pass_time(False, second)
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
    assert watch(presence, range(1, 40), face(None, nearest="bob")) == {None}


def test_a_kept_name_yields_to_the_face_that_earns_it():
    presence = Room()
    watch(presence, [0], face("ada"))
    counted = presence.look([face(None, nearest="ada"), face("ada", track=2)], 1)
    assert [(f.face.id, f.verdict.person_id) for f in counted] == [(2, "ada")]


def test_a_new_face_does_not_inherit_the_last_name():
    presence = Room()
    watch(presence, [0], face("ada"))
    assert watch(presence, range(1, 40), face(None, nearest="ada", track=2)) == {None}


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
    assert set(presence.stays["ada"].sensed_s) == set(Modality)
    watch(presence, [35])
    assert set(presence.stays["ada"].sensed_s) == {Modality.FACE}
    assert presence.speaking == ()
