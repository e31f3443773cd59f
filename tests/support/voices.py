"""Made-up people whose signals are known: vowels from a buzz and resonances, faces as patterns."""

import wave

import cv2
import numpy as np
from scipy import signal

from kinfolk.lab.methods.interface import Enrolled, Specimen
from kinfolk.values import SAMPLE_RATE_HZ, Clip, Crop
from kinfolk.words import Modality

VOWELS_HZ = np.array([(569, 1965, 2636, 3500), (677, 1083, 2340, 3400), (376, 950, 2440, 3300)])
LANDMARKS = np.array([(38, 52), (74, 52), (56, 72), (42, 92), (71, 92)], np.float32)


def vowel(formants_hz, pitch_hz=100, seconds=0.3):
    sound = np.zeros(round(seconds * SAMPLE_RATE_HZ))
    sound[:: round(SAMPLE_RATE_HZ / pitch_hz)] = 1
    sound = signal.lfilter([1], [1, -0.95], sound - sound.mean())
    radius = np.exp(-np.pi * 80 / SAMPLE_RATE_HZ)
    for hz in formants_hz:
        feedback = [1, -2 * radius * np.cos(2 * np.pi * hz / SAMPLE_RATE_HZ), radius**2]
        sound = signal.lfilter([1], feedback, sound)
    return (0.3 * sound / np.abs(sound).max()).astype(np.float32)


def speech(person, take, rounds=2):
    """Each person has a pitch and a length of throat, and each take wavers round them."""
    rng = np.random.default_rng([person, take])
    scale, pitch_hz = 0.92 + 0.07 * (person % 5), 95 + 17 * person
    sound = np.concatenate(
        [
            vowel(hz * scale * rng.normal(1, 0.004), pitch_hz * rng.normal(1, 0.02))
            for hz in rng.permutation(np.tile(VOWELS_HZ, (rounds, 1)))
        ]
    )
    return sound + rng.normal(0, 1e-3, len(sound)).astype(np.float32)


def face(person, take):
    pattern = np.random.default_rng(person).uniform(40, 215, (8, 8, 3))
    pattern += np.random.default_rng([person, take]).normal(0, 2, pattern.shape)
    return Crop(cv2.resize(pattern, (112, 112)).clip(0, 255).astype(np.uint8), LANDMARKS)


def specimen(person, take, voice_of=None):
    voice = speech(person if voice_of is None else voice_of, take)
    return Specimen({Modality.FACE: face(person, take), Modality.VOICE: Clip(voice)})


def enrolled(people=3, takes=5):
    return Enrolled(tuple(tuple(specimen(p, t) for t in range(takes)) for p in range(people)))


def write_wav(path, audio):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes((audio * 32767).astype("<i2").tobytes())
    return path
