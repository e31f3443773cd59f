"""How a room's turns and stays feed the prior of who speaks, and what is told of it."""

from dataclasses import replace

import pytest

from kinfolk.arbiter.arbiter import Arbiter
from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.vectors import pooled
from kinfolk.pipeline.pipeline import Pipeline, PipelineParameters
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.events import Tick
from kinfolk.sensing.perception import Percept, Perception
from kinfolk.values import Body, Box, Reference
from kinfolk.words import Modality, Origin
from tests.support.scenes import read_scene, still
from tests.support.vectors import SOURCES, VOICE, World, encounter
from tests.support.watching import watch

BOX = Box(0, 0, 200, 600)


class Room:
    """The pipeline, given made-up percepts. Ada shows her face, and then turns her back."""

    def __init__(self, networks):
        self.world, self.at_s = World(), 0
        self.arbiter = Arbiter(self.world.galleries("ada", "bea"))
        perception = Perception(networks, "home", AvOffset())
        perception.step = lambda event: self.percept
        self.pipeline = Pipeline(perception, self.arbiter, {"ada": "Ada", "bea": "Bea"}, SOURCES)
        face = self.world.track("ada")
        self.step(Percept((face,), bodies=(Body(1, BOX, face.id),)))
        self.step(Percept((), bodies=(Body(1, BOX),)))

    def step(self, percept):
        self.at_s, self.percept = self.at_s + 3, percept
        return self.pipeline.step(Tick(self.at_s))

    def hear(self, cosine, command=False):
        voice = self.world.near(self.arbiter.galleries.fitted[VOICE].means[0], cosine)
        times = {"start_s": self.at_s + 1, "end_s": self.at_s + 3}
        said = replace(self.world.utterance("ada"), embedding=voice, **times)
        return (
            self.step(Percept(heard=(replace(encounter(said), command=command),))).turns[0].speech
        )


@pytest.fixture
def room(networks):
    return Room(networks)


def test_a_turned_back_lends_its_name_but_that_keeps_nobody_present(room):
    speech = room.hear(0.42)
    assert (speech.person, speech.likely, speech.modalities) == ("Ada", "Ada", (VOICE,))
    assert room.pipeline.presence.present[0].speaking
    assert VOICE not in room.pipeline.presence.present[0].modalities
    room.step(Percept(()))
    names = [room.hear(0.46).person for _ in range(15)]
    assert (names[0], names[-1], room.pipeline.presence.present) == ("Ada", None, ())


def test_a_television_makes_talk_doubtful_but_not_commands(room):
    for _ in range(8):
        assert room.hear(0.0).likely_confidence < 0.01
    talk = room.hear(0.40)
    assert (talk.person, talk.confidence, talk.likely) == (None, 0, "Ada")
    assert 0.1 < talk.likely_confidence < 0.8
    assert room.hear(0.42, command=True).person == "Ada"


@pytest.mark.slow
def test_somebody_who_sat_still_from_the_start_is_no_portrait_once_they_speak(networks, data):
    files = sorted(data.glob("deepfaketimit/mjsw0/*"))
    earlier = Perception(networks, "home", AvOffset())
    met = watch(earlier, read_scene(files[1]).events()).complete[0]
    samples = zip(Modality, (pooled(met.tracks[0]), met.utterance.embedding), strict=True)
    own = [Reference(i, "ada", m, Origin.ENROLLED, x[None], 3) for i, (m, x) in enumerate(samples)]
    galleries = Galleries.fit(own, (), networks.calibrations)
    talk = read_scene(files[7]).sized(320, 240)
    parameters = PipelineParameters(follows_bodies=True)
    perception = Perception(networks, "home", AvOffset.of_a_file())
    pipeline = Pipeline(perception, Arbiter(galleries), {"ada": "Ada"}, None, parameters)
    for event in still(talk.frames[0], 3).events():
        pipeline.step(event)
    assert not pipeline.presence.present
    for event in (*talk.events(3), *still(talk.frames[-1], 1.5).events(3 + talk.duration_s)):
        pipeline.step(event)
    assert [entry.held_by for entry in pipeline.presence.present] == ["face"]


def test_a_sound_alike_who_keeps_talking_soon_loses_the_name_of_a_turned_back(room):
    names = [room.hear(0.41).person for _ in range(10)]
    assert (names[0], set(names[3:])) == ("Ada", {None})


@pytest.mark.parametrize(("next_door", "lessons"), [((), 1), (["bea"], 0)])
def test_a_command_teaches_nothing_of_one_who_is_seen_in_another_room(room, next_door, lessons):
    room.pipeline.next_door = next_door
    command = replace(encounter(room.world.utterance("bea")), command=True)
    assert len(room.step(Percept(complete=(command,))).lessons) == lessons


def test_a_name_that_is_dropped_is_no_longer_presumed(room):
    room.pipeline.drop(["ada"])
    assert room.hear(0.42).person is None
