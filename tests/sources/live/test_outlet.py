from kinfolk.sensing.events import Frame, SensorState
from kinfolk.sources.live.inbox import Inbox
from kinfolk.sources.live.outlet import Outlet
from kinfolk.words import Modality


def test_a_sensor_that_keeps_coming_and_going_does_not_fill_the_log(logged, caplog):
    outlet = Outlet("hall", Modality.FACE, "default", Inbox())
    for _ in range(1000):
        outlet.put(Frame(0, None))
        outlet.report(SensorState.UNAVAILABLE, "The stream ended.")
    assert len(logged()) == 20
    assert "keeps coming and going" in caplog.messages[-1]
