import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import onnx
import pytest

from kinfolk.calibration import Calibration, Gate
from kinfolk.embeddings.conversion.graph import Graph
from kinfolk.embeddings.own_models import own_face_model
from kinfolk.embeddings.registry import calibration_beside, load_networks, load_own_voice
from kinfolk.errors import BadInputError, KinfolkError
from kinfolk.settings import Models
from kinfolk.values import Clip, Crop
from tests.support import samples, voices
from tests.support.command import CACHE

CALIBRATION = Calibration(0.61, 0.31)


def save(path, shape, axes, operator="ReduceMean", **metadata):
    """Write a network that only reduces its input over some axes, and a calibration."""
    graph = Graph()
    x = graph.input("x", "batch", *shape)
    if len(shape) == 1:
        x = graph("Reshape", graph("Slice", x, [0], [4000], [1]), [1, -1, 8])
    model = graph.model(graph(operator, x, axes=axes, keepdims=0))
    onnx.helper.set_model_props(model, metadata)
    path.write_bytes(model.SerializeToString())
    CALIBRATION.write(calibration_beside(path))
    return path


def load(**chosen):
    chosen = {key: str(value) for key, value in chosen.items()}
    return load_networks(Models(folder=CACHE / "models", **chosen), CACHE)


@pytest.mark.parametrize(
    ("shape", "axes", "metadata", "expected"),
    [
        ((3, 112, 112), [2, 3], {}, (1, -0.6, -1)),
        ((160, 160, 3), [1, 2], {"pixels": "0..1"}, (1, 0.2, 0)),
    ],
)
def test_a_face_model_gets_rgb_in_its_layout_and_range(tmp_path, shape, axes, metadata, expected):
    model = own_face_model(save(tmp_path / "f.onnx", shape, axes, **metadata), CALIBRATION)
    orange = Crop(np.full((200, 200, 3), (0, 51, 255), np.uint8), voices.LANDMARKS + 40)
    assert model.embed(orange) == pytest.approx(expected / np.linalg.norm(expected), abs=1e-3)


@pytest.mark.parametrize(
    ("shape", "axes", "size"),
    [(("samples",), [1], 8), (("frames", 80), [1], 80), ((64, 64, 3), [1, 3], 64)],
)
def test_a_voice_model_is_fed_by_its_shape_at_any_level_and_length(tmp_path, shape, axes, size):
    model = load_own_voice(save(tmp_path / "v.onnx", shape, axes, "ReduceMax"))
    audio = voices.speech(0, 0)
    assert model.embed(Clip(audio)) == pytest.approx(model.embed(Clip(audio / 30)), abs=1e-3)
    assert model.embed(Clip(audio[:100])).shape == (size,)


def test_the_settings_name_a_file_whose_calibration_lies_beside_it(tmp_path):
    path = save(tmp_path / "f.onnx", (3, 8, 8), [2, 3])
    networks = load(face=path)
    assert networks.face_embedder.calibration == CALIBRATION
    assert networks.voice_embedder.key.startswith("campplus")
    save(path, (3, 9, 9), [2, 3])
    assert own_face_model(path, CALIBRATION).key != networks.face_embedder.key


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_text("<html>"), "not an ONNX model"),
        (lambda path: calibration_beside(path).unlink(), "lab calibrate"),
        (lambda path: calibration_beside(path).write_text("{}"), "not a calibration"),
        (lambda path: save(path, ("frames", 80), [1]), "takes batch × frames × 80. A face model"),
        (lambda path: save(path, (3, 8, 8), [3]), "not batch × embedding"),
        (lambda path: save(path, (3, 8, 8), [2, 3], pixels="bgr"), "pixels='bgr'"),
    ],
)
def test_a_file_that_cannot_serve_is_refused_with_the_cause(tmp_path, spoil, message):
    spoil(save(tmp_path / "f.onnx", (3, 8, 8), [2, 3]))
    with pytest.raises(BadInputError, match=message):
        load(face=tmp_path / "f.onnx")


def test_thresholds_do_not_outlive_the_file_that_they_were_fitted_for(tmp_path):
    path = save(tmp_path / "v.onnx", ("samples",), [1])
    fitted = replace(CALIBRATION, fitted_for=load_own_voice(path).key)
    fitted.write(calibration_beside(path))
    assert load_own_voice(path).calibration == fitted

    fitted.write(calibration_beside(save(path, ("frames", 80), [1], "ReduceMax")))
    with pytest.raises(BadInputError, match="Fit them again"):
        load_own_voice(path)
    assert load_own_voice(path, calibrated=False).key != fitted.fitted_for


def test_calibrate_says_when_a_file_tells_nobody_apart_and_records_which_file(kinfolk, tmp_path):
    path = save(tmp_path / "mean-colour.onnx", (3, 8, 8), [2, 3])
    everyone = samples.MEMBERS + samples.STRANGERS
    for number, (name, take) in enumerate(product(everyone, range(4))):
        folder = tmp_path / "mixed-up" / everyone[number % len(everyone)]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(samples.photo(name, take), folder)
    assert "`pixels`" in kinfolk("lab", "calibrate", tmp_path / "mixed-up", "--face", path).err
    assert (
        Calibration.read(calibration_beside(path)).fitted_for == load(face=path).face_embedder.key
    )


def test_an_unknown_name_lists_the_models():
    with pytest.raises(BadInputError, match=r"sface or openface or a \.onnx file"):
        load(face="dlib")


def test_a_speakernet_runs_without_tensorflow_or_the_lab(tmp_path):
    script = """
import pathlib, sys
from kinfolk.embeddings.registry import load_own_voice
load_own_voice(pathlib.Path(sys.argv[1]))
print(*sys.modules)
"""
    path = save(tmp_path / "speakernet.onnx", (64, 64, 3), [1, 3])
    modules = set(subprocess.check_output([sys.executable, "-c", script, path], text=True).split())
    assert "python_speech_features" in modules
    assert not modules & {"tensorflow", "keras", "kinfolk.lab"}


def test_a_calibration_in_the_settings_replaces_a_models_own(tmp_path):
    CALIBRATION.write(tmp_path / "mine.json")
    assert load(face_calibration=tmp_path / "mine.json").face_embedder.calibration == CALIBRATION


def test_the_published_preset_brings_the_slides_thresholds(tmp_path):
    speakernet = save(tmp_path / "speakernet.onnx", (64, 64, 3), [1, 3])
    networks = load(preset="published", face="sface", voice=speakernet)
    face, voice = networks.face_embedder.calibration, networks.voice_embedder.calibration
    assert face.named == face.sure == Gate(0.75, 0.85)
    assert voice.named == voice.sure == Gate(0.85, 0.85)
    assert face.weights.similarity == 0 < face.weights.svm


def test_the_published_preset_asks_for_openface_and_a_speakernet(tmp_path):
    with pytest.raises(BadInputError, match="train-speaker"):
        load(preset="published")
    with pytest.raises(KinfolkError, match=r"nn4\.small2\.v1\.pt"):
        load(preset="published", voice=save(tmp_path / "speakernet.onnx", (64, 64, 3), [1, 3]))
