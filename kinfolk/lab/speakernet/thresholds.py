"""The thresholds of an exported SpeakerNet, fitted on speakers it was not trained on."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from kinfolk.embeddings.interface import Networks
from kinfolk.embeddings.registry import calibration_beside, load_own_voice
from kinfolk.lab.calibrate.fitting import calibrate
from kinfolk.lab.corpus.people import Person
from kinfolk.lab.corpus.takes import Takes
from kinfolk.lab.speakernet.speakers import Speakers
from kinfolk.words import Modality

_FILES_A_SPEAKER = 8


def write_thresholds(model: Path, unseen: Speakers, networks: Networks, cache: Path) -> None:
    people = [
        Person(name, tuple(files[:: 1 + (len(files) - 1) // _FILES_A_SPEAKER]))
        for name, files in unseen.items()
    ]
    listening = replace(networks, voice_embedder=load_own_voice(model, calibrated=False))
    with closing(Takes(listening, cache)) as takes:
        # A small network uses so few directions that those of a poor microphone tell speakers too.
        fitted = calibrate(people, takes, Modality.VOICE, projects=False)
    replace(fitted, fitted_for=listening.voice_embedder.key).write(calibration_beside(model))
