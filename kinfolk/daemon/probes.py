"""Runs a sense's networks on made-up input, which shows whether they work in an empty room."""

import numpy as np

from kinfolk.embeddings.interface import SPEECH_WINDOW_SAMPLES, Networks
from kinfolk.values import SAMPLE_RATE_HZ, Clip, Crop
from kinfolk.words import Modality

_SIDE_PX = 128
_LANDMARKS_PX = ((46, 56), (82, 56), (64, 76), (49, 96), (79, 96))


def probe(networks: Networks, modality: Modality) -> None:
    """Raise whatever the networks raise."""
    noise = np.random.default_rng(0)
    if modality is Modality.FACE:
        picture = noise.integers(0, 256, (_SIDE_PX, _SIDE_PX, 3), np.uint8)
        networks.face_detector.detect(picture)
        networks.face_embedder.embed(Crop(picture, np.array(_LANDMARKS_PX, np.float32)))
    else:
        audio = noise.normal(0, 0.1, SAMPLE_RATE_HZ).astype(np.float32)
        networks.vad.stream().probabilities(audio[:SPEECH_WINDOW_SAMPLES])
        networks.voice_embedder.embed(Clip(audio))
