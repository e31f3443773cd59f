import wave

import numpy as np
import pytest

from kinfolk.sensing.events import SensorState, Sound
from kinfolk.sources.live.children.link import CaptureError
from kinfolk.sources.live.children.microphone import choose, open_plainest
from kinfolk.values import SAMPLE_RATE_HZ
from kinfolk.words import Modality
from tests.support.pulse import Pulse
from tests.support.sensors import Watched, pitch_hz

VOICE = Modality.VOICE
WORKING, UNAVAILABLE = SensorState.WORKING, SensorState.UNAVAILABLE


@pytest.fixture
def pulse(monkeypatch):
    with Pulse() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def tone(tmp_path):
    with wave.open(str(tmp_path / "tone.wav"), "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        file.writeframes((8000 * np.sin(np.arange(30 * 48_000) * np.pi / 48)).astype("<i2"))
    return tmp_path / "tone.wav"


def hears_the_tone(room):
    room.until(lambda: any(sound.audio.max() > 0.1 for sound in room.of(Sound)))
    return pitch_hz(room.more_sound(1)) == pytest.approx(500, abs=3)


def test_the_default_microphone_gives_unbroken_sound_and_no_noise_on_the_terminal(
    pulse, tone, capfd
):
    pulse.play(tone)
    with Watched(microphone="default") as room:
        assert hears_the_tone(room)
    sounds = room.of(Sound)
    gaps_s = np.diff([s.at_s for s in sounds]) - [
        len(s.audio) / SAMPLE_RATE_HZ for s in sounds[:-1]
    ]
    assert np.median(np.abs(gaps_s)) < 0.001
    assert "ALSA" not in capfd.readouterr().err


def test_a_microphone_is_found_by_part_of_its_name(pulse, tone):
    pulse.alsa_config.write_text(
        "pcm.!default { type null }\npcm.studio_desk { type pulse device mic.monitor }"
    )
    pulse.play(tone)
    with Watched(microphone="Studio") as room:
        assert hears_the_tone(room)


def test_a_microphone_that_offers_only_48_khz_stereo_is_opened_that_way():
    """A sound server converts anything. scripts/check-service has a card that does not."""

    class Card:
        def open(self, rate, channels, **_):
            if (rate, channels) != (48_000, 2):
                raise OSError("Invalid sample rate")
            return "stream"

    device = {"index": 0, "maxInputChannels": 2, "defaultSampleRate": 48_000.0}
    assert open_plainest(Card(), device) == ("stream", 48_000, 2, 2)


def test_a_sound_server_that_is_missing_killed_or_frozen_returns_with_one_line_each_way(
    pulse, logged
):
    pulse.kill()
    with Watched(microphone="default") as room:
        assert "sound server" in room.until_state(VOICE, UNAVAILABLE).detail
        pulse.start()
        for fault, cure in ((pulse.kill, pulse.start), (pulse.freeze, pulse.thaw)):
            room.until_state(VOICE, WORKING)
            fault()
            assert "sound server" in room.until_state(VOICE, UNAVAILABLE).detail
            cure()
        room.until_state(VOICE, WORKING)
    assert logged() == ["WARNING", "INFO"] * 3


INPUTS = [
    {"index": 0, "name": "HDA Intel: Analog (hw:0,0)"},
    {"index": 3, "name": "USB Audio (hw:1,0)"},
    {"index": 4, "name": "USB"},
]


@pytest.mark.parametrize(("source", "index"), [("3", 3), ("analog", 0), ("hw:1,0", 3), ("usb", 4)])
def test_a_microphone_is_chosen_by_index_name_or_part_of_a_name(source, index):
    assert choose(INPUTS, source)["index"] == index


@pytest.mark.parametrize(("source", "why"), [("1", "no such"), ("hw:", "Several")])
def test_a_microphone_is_never_guessed(source, why):
    with pytest.raises(CaptureError, match=why):
        choose(INPUTS, source)
