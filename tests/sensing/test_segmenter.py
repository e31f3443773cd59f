import numpy as np
import pytest

from kinfolk.lab.degrade import narrow_band
from kinfolk.sensing.active_speaker.av_offset import AvOffset
from kinfolk.sensing.audio.segmenter import MAX_SEGMENT_S, Segmenter
from kinfolk.sensing.events import Frame, SensorChange, SensorState, Sound, Tick
from kinfolk.sensing.perception import Perception
from kinfolk.sensing.vision.pixels import ArrayPixels
from kinfolk.sources.files.media import read_sound
from kinfolk.words import Flaw, Modality
from tests.support import samples
from tests.support.scenes import Scene
from tests.support.watching import counted, watch

RATE = 16_000


def talk(name, seconds):
    """Speech that starts at once and is cut off."""
    return samples.speech(name, seconds=6)[RATE // 2 :][: int(seconds * RATE)]


def hear(perception, *parts):
    return watch(perception, Scene([], np.concatenate(parts, dtype=np.float32)).events())


def hush(seconds):
    return np.random.default_rng(0).normal(0, 3e-4, int(seconds * RATE))


def test_two_seconds_give_one_utterance_even_with_a_pause(perception):
    speech = talk("Ada", 1.6)
    (utterance,) = hear(perception, speech[:RATE], hush(0.4), speech[RATE:]).utterances
    assert utterance.start_s < 0.3
    assert utterance.end_s > 1.8


def test_utterance_is_heard_soon_after_it_ends(perception):
    watched = hear(perception, hush(3), talk("Ada", 2.2), hush(2))
    assert watched.utterances[0].start_s == pytest.approx(3, abs=0.25)
    assert watched.heard_at_s[-1] - 5.2 < 0.42
    assert [encounter.utterance for encounter in watched.complete] == watched.utterances


def test_very_quiet_speech_is_the_same_voice(perception):
    speech = talk("Ada", 2)
    (loud,), (quiet,) = (hear(perception, speech * gain).utterances for gain in (1, 0.005))
    assert loud.embedding @ quiet.embedding > 0.95
    assert not quiet.flaws


@pytest.mark.parametrize(("seconds", "gain", "flaw"), [(0.7, 1, Flaw.SHORT), (2, 30, Flaw.CLIPPED)])
def test_poor_speech_says_what_is_wrong(perception, seconds, gain, flaw):
    (utterance,) = hear(perception, (talk("Ada", seconds) * gain).clip(-1, 1)).utterances
    assert flaw in utterance.flaws


def test_endless_speech_comes_in_bounded_windows(perception):
    utterances = hear(perception, *[talk("Ben", 1.5)] * 12).utterances
    assert max(utterance.end_s - utterance.start_s for utterance in utterances) <= MAX_SEGMENT_S
    assert sum(utterance.end_s - utterance.start_s for utterance in utterances) > 16


def test_change_of_speaker_without_a_pause_is_split(perception):
    first, second = hear(perception, talk("Ada", 2), talk("Ben", 2)).utterances
    assert first.end_s == pytest.approx(2, abs=0.35)
    assert second.embedding @ hear(perception, talk("Ben", 2)).utterances[0].embedding > 0.8


def test_frame_that_overtakes_the_sound_does_not_cut_the_speech(perception):
    events = list(Scene([], talk("Ada", 2)).events())
    events.insert(25, Frame(2.5, ArrayPixels(np.zeros((48, 64, 3), np.uint8))))
    assert len(watch(perception, events).utterances) == 1


def test_noise_is_never_embedded(networks):
    calls, networks = counted(networks)
    seconds = np.arange(3 * RATE) / RATE
    hum, beeps = np.sin(2 * np.pi * 50 * seconds), np.sin(6000 * seconds) * (seconds % 0.5 < 0.2)
    hear(
        Perception(networks, "hall", AvOffset()),
        hush(3),
        hush(3) * 300,
        hum / 4,
        beeps / 4,
        0 * hum,
    )
    assert not calls


def test_household_noises_are_not_speech(perception, data):
    noises = [
        read_sound(path) for path in sorted(data.glob("noise/*/*")) if "baby" not in str(path)
    ]
    usable = [u for noise in noises for u in hear(perception, noise).utterances if not u.flaws]
    assert not usable


@pytest.mark.parametrize(
    "next_event",
    [
        Tick(104),
        Sound(160, np.zeros(320, np.float32)),
        Sound(0, np.zeros(320, np.float32)),
        SensorChange(102, Modality.VOICE, SensorState.UNAVAILABLE),
    ],
)
def test_burst_of_sound_ends_when_no_more_follows(perception, next_event):
    assert not watch(perception, Scene([], talk("Ada", 2)).events(100), finish=False).heard
    sensed = perception.step(next_event)
    assert [e.utterance.end_s for e in sensed.heard] == [pytest.approx(102, abs=0.25)]
    assert not sensed.speaking


def test_narrow_band_speech_after_a_rooms_noise_is_found(networks, data):
    for file in sorted(data.glob("deepfaketimit/*/session2*"))[::2]:
        segmenter = Segmenter(networks.vad)
        assert segmenter.hear(Sound(0, narrow_band(read_sound(file)))) + segmenter.finish(), file


def test_no_segment_ends_before_the_listener_said_that_one_could(networks):
    segmenter, early_s = Segmenter(networks.vad), []
    for sound in Scene(audio=np.tile(samples.speech("Ada", seconds=2), 3)).events():
        due_s = segmenter.next_end_s
        if segmenter.hear(sound):
            early_s.append(due_s - sound.at_s - len(sound.audio) / RATE)
    assert early_s
    assert max(early_s) <= 0
