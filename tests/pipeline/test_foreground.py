"""Which of all that a satellite hears is the command. The voices are the demo's."""

import pytest

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.pipeline.turns import as_command
from kinfolk.sources.files.media import read_sound
from kinfolk.words import Flaw
from tests.support import samples
from tests.support.noisy_commands import chime, heard, loudest_part, mixed


def speech(name, seconds):
    return loudest_part(read_sound(samples.enrollment(name) / "voice.wav"), seconds)


def command_in(networks, *layers):
    nobody = Galleries.fit((), (), networks.calibrations)
    return as_command(heard(mixed(4, *layers), networks), nobody).whole.utterance


@pytest.mark.parametrize(
    ("other", "gain_db", "flaws"),
    [
        (lambda: speech("Ben", 4), -14, {Flaw.BACKGROUND}),
        (lambda: speech("Ben", 0.7), 6, set()),
        (chime, 6, set()),
    ],
    ids=["television", "tail", "chime"],
)
def test_sound_round_a_command_is_left_out(networks, other, gain_db, flaws):
    command = command_in(networks, (speech("Ada", 1.5), 1, 0), (other(), 0, gain_db))
    assert (command.start_s, command.end_s) == pytest.approx((1, 2.5), abs=0.3)
    assert command.flaws == flaws


def test_one_short_word_is_heard_with_a_second_of_sound(networks):
    command = command_in(networks, (speech("Ada", 0.2), 1, 0))
    assert command.end_s - command.start_s < 0.3
    assert command.clip.speech_s == pytest.approx(1, abs=0.1)
