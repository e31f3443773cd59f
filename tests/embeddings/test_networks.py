"""The converted networks, against the makers' files in other runtimes where there is one."""

import os
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest

from kinfolk.embeddings.alignment import standard_face
from kinfolk.embeddings.conversion.checkpoint import read_checkpoint
from kinfolk.embeddings.downloads import SFACE, SILERO, YUNET
from kinfolk.embeddings.filter_bank import log_mel_bands
from kinfolk.values import Clip, Crop
from tests.support import samples


def crop_of(name, networks):
    picture = samples.picture(name)
    return Crop(picture, networks.face_detector.detect(picture)[0].landmarks)


def test_detector_agrees_with_opencv_at_an_odd_size(networks, models):
    picture = np.hstack([samples.picture(name)[:333, 100:371] for name in ("Ada", "Ben")])
    theirs = cv2.FaceDetectorYN.create(str(models / YUNET.name), "", picture.shape[1::-1], 0.6)
    ours = [
        [*vars(face.box).values(), *face.landmarks.ravel(), face.score]
        for face in networks.face_detector.detect(picture)
    ]
    assert len(ours) == 2
    np.testing.assert_allclose(ours, theirs.detect(picture)[1], atol=0.01)


@pytest.mark.parametrize("size", [(1, 1), (3, 700), (64, 64)])
def test_blank_picture_of_any_size_has_no_faces(networks, size):
    assert networks.face_detector.detect(np.zeros((*size, 3), np.uint8)) == []


def test_face_embedding_agrees_with_opencv(networks, models):
    crop = crop_of("Ada", networks)
    theirs = cv2.dnn.readNetFromONNX(str(models / SFACE.name))
    theirs.setInput(cv2.dnn.blobFromImage(standard_face(crop, 112), swapRB=True), "data")
    expected = theirs.forward().ravel()
    # The last layer is rounded to 8 bits.
    assert networks.embed(crop) @ expected / np.linalg.norm(expected) > 0.9999


def test_speech_detector_agrees_with_the_makers_graph_however_the_sound_is_cut(networks, models):
    audio = samples.speech("Ben")[: 100 * 512]
    theirs = onnxruntime.InferenceSession(models / SILERO.name)
    padded, state, expected = np.pad(audio, (64, 0)), np.zeros((2, 1, 128), np.float32), []
    for start in range(0, len(audio), 512):
        given = {"input": padded[None, start : start + 576], "state": state, "sr": np.array(16_000)}
        probability, state = theirs.run(None, given)
        expected.append(probability.item())
    stream = networks.vad.stream()
    ours = [stream.probabilities(part) for part in np.split(audio, [512, 512, 7 * 512])]
    assert min(expected) < 0.1 < 0.9 < max(expected)
    np.testing.assert_allclose(np.concatenate(ours), expected, atol=1e-4)


def test_filter_bank_puts_a_tone_in_its_band():
    tone = np.sin(2 * np.pi * 1000 * np.arange(16_000) / 16_000).astype(np.float32)
    bands = log_mel_bands(tone)
    assert bands.shape == (80, 98)
    assert set(bands.argmax(axis=0)) == {27}  # Its centre is 1000 mel, which is 1000 Hz.


def test_voices_are_told_apart_at_any_level(networks):
    first = np.array([networks.embed(Clip(samples.speech(name))) for name in samples.MEMBERS])
    quiet = [networks.embed(Clip(samples.speech(name, 1) / 1000)) for name in samples.MEMBERS]
    similarities = first @ np.transpose(quiet)
    assert similarities.diagonal().min() > 0.7
    assert similarities[~np.eye(len(first), dtype=bool)].max() < 0.45


@pytest.mark.parametrize("count", [1, 400, 32_240, 32_400])
def test_silence_of_any_length_gives_a_unit_vector(networks, count):
    assert np.linalg.norm(networks.embed(Clip(np.zeros(count, np.float32)))) == pytest.approx(1)


def test_threads_get_the_same_embeddings(networks):
    media = [crop_of("Ada", networks), Clip(samples.speech("Ada")[:24_000])] * 3
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(networks.embed, media))
    for item, embedding in zip(media, together, strict=True):
        assert np.array_equal(networks.embed(item), embedding)


def test_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with zipfile.ZipFile(tmp_path / "trap.pt", "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({"weight": Trap()}))
    with pytest.raises(pickle.UnpicklingError, match="mkdir"):
        read_checkpoint(tmp_path / "trap.pt")
    assert not Path(tmp_path, "ran").exists()
