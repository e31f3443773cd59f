import pytest

from kinfolk.cli.commands.status import frame_rate
from tests.support import samples
from tests.support.broker import Broker
from tests.support.satellite import Recogniser, say
from tests.support.servers import free_port, wait_for
from tests.support.whole_home import proxied, room


def test_with_no_daemon_it_fails_and_says_what_is_not_set_up(kinfolk):
    kinfolk.configure("rooms = []")
    kinfolk("pause")
    told = kinfolk("status", status=1).out
    for words in "not running", "There is no room", "Nobody is enrolled", "Paused":
        assert words in told


@pytest.mark.parametrize(
    ("rate", "words"), [(0.4, "0.4 frames"), (0.6, "1 frame"), (1.0, "1 frame"), (7.6, "8 frames")]
)
def test_a_low_frame_rate_is_worded_well(rate, words):
    assert frame_rate(rate) == f"{words} a second"


@pytest.mark.slow
def test_it_follows_rooms_and_peers_and_fails_only_when_one_does(enrolled, tmp_path):
    def until(holds):
        return wait_for(lambda: holds(s := enrolled.json("status", status=None)[0]) and s, "it", 60)

    video = samples.video("Ada", seconds=16)
    kitchen, port = proxied("kitchen", camera=video, microphone=video)
    with Broker(tmp_path / "broker") as broker, Recogniser() as recogniser:
        settings = kitchen + broker.settings + recogniser.settings
        enrolled.configure(settings)
        with enrolled.daemon():
            status = until(lambda s: s["rooms"][0]["speech"]["heard"] and not s["failing"])
            assert status["broker"]["health"] == status["recogniser"]["health"] == "working"
            assert status["rooms"][0]["camera"]["frames_per_s"] > 5
            assert "px wide" in enrolled("status").out
            for name in "Ben", "Finn":
                say(port, samples.speech(name, seconds=2))
            commands = until(lambda s: s["rooms"][0]["commands"]["heard"] == 2)["rooms"][0][
                "commands"
            ]
            assert commands["named"] == 0.5
            enrolled("pause")
            assert "kitchen: paused" in enrolled("status").out
            broker.kill()
            until(lambda s: s["broker"]["health"] == "failing")
            assert "Failing:" in enrolled("status", status=1).out
    enrolled("resume")
    enrolled.configure(kitchen + room("hall", camera=tmp_path / "no.mp4") + recogniser.settings)
    with enrolled.daemon():
        status = until(lambda s: [r["health"] for r in s["rooms"]] == ["failing", "failing"])
        assert (status["broker"], status["recogniser"]["health"]) == (None, "failing")
        assert "The camera of hall is unavailable." in enrolled("status", status=1).out


@pytest.mark.slow
def test_a_room_that_rests_on_its_occupancy_sensor_fails_with_the_broker(enrolled):
    enrolled.configure(
        '[[rooms]]\nname = "den"\noccupancy_topic = "radar"\n'
        f'[mqtt]\nhost = "127.0.0.1"\nport = {free_port()}\n'
    )
    with enrolled.daemon("--bus", "none"):
        wait_for(lambda: "den: failing" in enrolled("status", status=None).out, "the fault")
