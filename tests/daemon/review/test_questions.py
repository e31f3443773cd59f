from unittest import mock

import pytest

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.clock import now_s
from kinfolk.daemon.questions import MAX_KEPT, MAX_NEWCOMERS
from kinfolk.daemon.satellite import Command
from kinfolk.daemon.satellite_stream import Chunk
from kinfolk.errors import BadInputError, NotFoundError, RefusedError
from kinfolk.words import Origin
from tests.support import samples
from tests.support.reviewing import face_of, running, voice_of
from tests.support.satellite import pcm
from tests.support.scenes import joined, read_scene, still


@pytest.fixture
def home(enrolled, networks):
    with running(networks, enrolled.home.store_file) as home:
        yield home


def waiting(home):
    return home.call("review.waiting")


def name(home, id, name, **more):
    return home.call("review.name", {"id": id, "name": name, **more})


def recognised(home, capture):
    return home.household.names().get(home.household.galleries.judge(capture).person_id)


def command(home, speaker):
    command, audio = Command(home.runner, "Kitchen"), samples.speech(speaker, 0, 3)
    command.hear(Chunk(now_s(), pcm(audio)))
    command.end()
    command.settled.result(60)


def test_a_talking_visitor_is_grouped_in_memory_and_enrolled_in_one_step(home, kinfolk, networks):
    stored = kinfolk.home.store_file.read_bytes()
    home.play(joined(*(read_scene(samples.video("Eli", take)) for take in range(5))))
    (question,) = waiting(home)
    assert kinfolk.home.store_file.read_bytes() == stored

    named = name(home, question["id"], "Eli")
    assert (named["new"], named["faces"], named["voices"]) == (True, 3, 3)
    assert recognised(home, voice_of("Eli", 7, networks)) == "Eli"
    assert recognised(home, face_of("Eli", 4, networks)) == "Eli"
    assert not waiting(home)


def test_a_portrait_a_member_and_a_television_raise_no_question(home):
    television = read_scene(samples.recording("Finn"))
    for ago_s in (1000, 0):
        home.play(still(samples.picture("Eli"), 5).with_audio(television), ago_s + 10)
        home.play(read_scene(samples.video("Ada", voice="Finn", talking=False)), ago_s)
    assert not home.groups.all()


def test_only_a_few_of_those_who_came_once_are_listed(home):
    for _ in range(MAX_NEWCOMERS + 2):
        home.visitor("Eli")
    for seconds, group in enumerate(home.groups.all(), 20):
        group.visits, group.seen_s = 1, seconds
    longest = [group.id for group in reversed(home.groups.all())][:MAX_NEWCOMERS]
    assert [question["id"] for question in waiting(home)] == longest


def test_a_member_cannot_be_enrolled_under_a_second_name_unless_as_a_twin(home):
    id = home.visitor("Ada")
    with pytest.raises(RefusedError, match="enrolled already, as Ada"):
        name(home, id, "Eve")
    assert name(home, id, "Eve", twin=True)["new"]


def test_a_stranger_cannot_be_given_to_a_member_and_is_not_lost_by_trying(home):
    id = home.visitor("Eli")
    with pytest.raises(RefusedError, match="not the one enrolled as Ada"):
        name(home, id, "ada")
    with pytest.raises(BadInputError, match="cannot be empty"):
        name(home, id, " ")
    assert [question["id"] for question in waiting(home)] == [id]


def test_a_members_voice_beside_a_strangers_face_is_left_out(home):
    named = name(home, home.visitor("Eli", voice="Ben"), "Eli")
    assert (named["faces"], named["voices"]) == (3, 0)
    assert "Ben's" in named["notes"][0]


def test_only_the_chosen_snippets_are_taken(home):
    id = home.visitor("Eli", voice="Eli")
    for only in ([], [0], [5]):
        with pytest.raises(BadInputError, match="numbered 1 to 4"):
            name(home, id, "Eli", only=only)
    named = name(home, id, "Eli", only=[2, 2, 4])
    assert (named["faces"], named["voices"]) == (1, 1)


def test_naming_a_member_confirms_and_can_be_undone(home):
    before = home.call("people.samples")
    assert not name(home, home.visitor("Ada"), "ADA")["new"]
    added = [sample for sample in home.call("people.samples") if sample not in before]
    assert [(s["person"], s["origin"]) for s in added] == [("Ada", Origin.CONFIRMED)] * 3
    home.call("learning.undo")
    assert home.call("people.samples") == before


def test_someone_who_enrolls_in_the_meantime_is_no_longer_asked_about(home, networks):
    home.visitor("Eli")
    home.household.add("Eli", [face_of("Eli", take, networks) for take in range(2, 5)])
    assert not waiting(home)


def test_an_unsure_command_can_be_named(home, networks):
    command(home, "Finn")
    (question,) = waiting(home)
    assert question["kind"] == "command"
    assert name(home, question["id"], "Finn")["voices"] == 1


def test_pausing_clears_everyone_unknown_but_those_kept(home):
    kept = home.visitor("Eli")
    home.call("review.keep", {"id": kept})
    home.visitor("Finn")
    command(home, "Finn")
    home.call("presence.pause")
    command(home, "Finn")
    assert [group.id for group in home.groups.all()] == [kept]


def test_forgetting_a_member_clears_the_groups_that_may_be_them(home):
    home.visitor("Ada")
    home.call("people.forget", {"name": "Ada"})
    assert not waiting(home)


def test_a_kept_visitor_is_known_again_after_a_restart(kinfolk, networks):
    with running(networks, kinfolk.home.store_file) as home:
        id = home.visitor("Eli")
        home.call("review.keep", {"id": id})
        home.visitor("Finn")
    with running(networks, kinfolk.home.store_file) as home:
        home.play(read_scene(samples.video("Eli", 3)))
        assert [group.id for group in home.groups.all()] == [id]


def test_dismissing_a_kept_visitor_leaves_nothing_on_disk(home, kinfolk):
    id = home.visitor("Eli")
    piece = home.call("review.media", {"id": id, "number": 1})[1000:1040]
    home.call("review.keep", {"id": id})
    assert piece in kinfolk.home.store_file.read_bytes()
    home.call("review.dismiss", {"id": id})
    assert piece not in kinfolk.home.store_file.read_bytes()
    with pytest.raises(NotFoundError):
        home.call("review.media", {"id": id, "number": 1})


def test_only_so_many_can_be_kept(home):
    for _ in range(MAX_KEPT):
        home.call("review.keep", {"id": home.visitor("Eli")})
    with pytest.raises(RefusedError, match="Name or dismiss one first"):
        home.call("review.keep", {"id": home.visitor("Eli")})


def test_a_member_who_drifts_is_confirmed_with_what_the_user_was_shown(home, networks):
    ada = home.household.require("Ada")
    drifting = {ada: [face_of("Ada", take, networks) for take in range(2)]}
    with (
        mock.patch.object(Arbiter, "drifting", return_value=drifting),
        mock.patch.object(Arbiter, "forget", lambda _, person_id: drifting.pop(person_id)),
    ):
        (question,) = waiting(home)
        assert home.call("review.unconfirmed") == ["Ada"]
        drifting[ada].append(face_of("Eli", 0, networks))
        assert waiting(home) == [question]
        with pytest.raises(RefusedError, match="Only unknown people can be kept"):
            home.call("review.keep", {"id": question["id"]})
        assert name(home, question["id"], "Ada")["faces"] == 2
        assert not waiting(home)


def test_forgetting_someone_deletes_what_was_kept_of_them_as_a_visitor(home, networks):
    id = home.visitor("Eli")
    piece = home.call("review.media", {"id": id, "number": 1})[1000:1040]
    home.call("review.keep", {"id": id})
    store = home.household.store.database.path
    home.household.add("Eli", [face_of("Eli", take, networks) for take in range(2, 5)])
    assert piece in store.read_bytes()
    home.call("people.forget", {"name": "Eli"})
    assert piece not in store.read_bytes()
