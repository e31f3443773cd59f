"""The stranger's face on a real broker. That it is off by default is in test_broker.py."""

import json

from kinfolk.daemon import questions
from kinfolk.frontends.mqtt import stranger_picture
from kinfolk.household.erasure import forget
from kinfolk.pipeline.events import Event, Presence, Topic
from kinfolk.words import Modality
from tests.support.broker import Broker
from tests.support.reviewing import Running
from tests.support.servers import wait_for
from tests.support.whole_home import FIRST, VISITOR, room, running


def test_a_face_comes_before_its_notice_and_is_taken_back(
    tmp_path, networks, enrolled, monkeypatch
):
    monkeypatch.setattr(stranger_picture, "CHECK_EVERY_S", 0.05)

    def announce(card):
        """Return the picture that was showing when the notice came."""
        entry = Presence(None, None, "hall", 0, (Modality.FACE,), False, True, 0, 1, card=card)
        watcher.messages[:] = [m for m in watcher.messages if m[0] != notices]
        opened.runner.events.tell(Event(Topic.ARRIVED, entry))
        [notice] = wait_for(lambda: watcher.on(notices), "the notice")
        assert json.loads(notice)["card"] == card
        before = watcher.messages[: watcher.messages.index((notices, notice))]
        return [text for topic, text in before if topic == pictures][-1]

    def shown_until(ending):
        card = Running(opened).visitor(VISITOR)
        face = questions.snippet(opened, card, 1).contents
        assert announce(card) == face.decode(errors="replace")
        assert pictures not in broker.retained()
        assert watcher.on(pictures)[-1]
        ending(card)
        wait_for(lambda: watcher.on(pictures)[-1] == "", "the picture to be taken back")

    with Broker(tmp_path / "broker") as broker, broker.watch() as watcher:
        toml = room("hall") + broker.settings + "stranger_picture = true"
        with running(tmp_path / "home", toml, networks) as opened:
            pictures = watcher.component("Someone unknown picture")["image_topic"]
            notices = watcher.component("Someone unknown")["state_topic"]
            shown_until(lambda _: announce(None))
            shown_until(lambda card: questions.dismiss(opened, card))
            shown_until(lambda _: forget(opened.household, FIRST))
            shown_until(lambda card: (questions.keep(opened, card, None), opened.control.pause(0)))
            opened.control.resume()
            monkeypatch.setattr(stranger_picture, "SHOWN_FOR_S", 0)
            assert announce(Running(opened).visitor(VISITOR)) == ""
