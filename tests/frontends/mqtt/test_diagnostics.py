import json
from dataclasses import replace

import pytest

from kinfolk.daemon.status.report import Advice, Condition, FaceFigures, RoomStatus, Sensor, Status
from kinfolk.frontends.mqtt.diagnostics import FIGURES_EVERY_S, Diagnostics
from kinfolk.frontends.mqtt.entities import room_key
from kinfolk.sensing.events import SensorState
from tests.support import samples
from tests.support.broker import Broker
from tests.support.servers import wait_for
from tests.support.whole_home import room


def status(width_px, health=Condition.WORKING):
    camera = Sensor("hall", "camera", "", SensorState.WORKING)
    hall = RoomStatus(room="hall", health=health, sensors=(camera,))
    hall = replace(hall, faces=FaceFigures(20, width_px))
    advice = (
        Advice("small_faces", "hall", f"{width_px} px"),
        Advice("broker", None, "It was away.", failing=True),
        *[Advice("camera", "hall", "Down.", failing=True)] * (health is Condition.FAILING),
    )
    return Status(True, False, True, (hall,), None, None, advice)


def test_figures_are_rounded_and_held_but_trouble_and_a_change_of_names_show_at_once():
    diagnostics = Diagnostics()

    def shown(status, at_s, names="Ada"):
        diagnostics.update(status, names, at_s)
        states = {entity.name: entity.state for entity in diagnostics.entities}
        return (
            states["hall face size"]["state"],
            states["Problem"]["state"],
            *states["Advice"]["advice"],
        )

    assert shown(status(None), 0) == (None, "OFF", "None px")
    assert shown(status(21), 5) == (20, "OFF", "None px")
    assert shown(status(28, Condition.FAILING), 10) == (20, "ON", "28 px", "Down.")
    assert shown(status(28), 15, names="") == (20, "OFF", "28 px")
    assert shown(status(26), 15 + FIGURES_EVERY_S, names="") == (26, "OFF", "26 px")


@pytest.mark.slow
def test_a_room_or_a_member_that_goes_while_it_runs_leaves_nothing_on_the_broker(kinfolk, tmp_path):
    def kept():
        return json.dumps(broker.retained())

    kinfolk("enroll", "Ada", samples.photo("Ada"))
    clip = samples.video("Ada")
    with Broker(tmp_path / "broker") as broker, broker.watch() as watcher:
        rooms = room("hall", camera=clip, microphone=clip) + room("attic", microphone=clip)
        kinfolk.configure(rooms + broker.settings)
        with kinfolk.daemon():
            watcher.until("hall health", "working")
            assert "No voice is enrolled for Ada" in str(watcher.states("Advice"))
            keys = {key for key in watcher.configs()[-1]["components"] if key.startswith("room_")}
            kinfolk.configure(room("porch", camera=clip) + broker.settings)
            watcher.component("porch face size")
            gone = "hall", "attic", room_key("hall"), room_key("attic")
            wait_for(lambda: not any(word in kept() for word in gone), "the rooms to go")
            removed = {
                k for c in watcher.configs() for k, e in c["components"].items() if len(e) == 1
            }
            assert removed == keys
            kinfolk("forget", "Ada", "--yes")
            wait_for(lambda: "Ada" not in kept(), "the name to go")
