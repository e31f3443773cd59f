import numpy as np
import pytest

from kinfolk.calibration import Calibration
from kinfolk.embeddings.conversion.openface import convert
from kinfolk.embeddings.openface import OpenFace
from kinfolk.embeddings.registry import CALIBRATIONS
from kinfolk.embeddings.runtime import Network
from kinfolk.values import Crop
from tests.support.checkpoints import write_checkpoint

LANDMARKS = [(26.52, 14.74), (70.39, 14.28), (48.68, 40.82), (30.24, 60.75), (68.03, 61.22)]


def seeded_weights(reference):
    rng, weights = np.random.RandomState(0), {}
    for key, sizes in zip(reference["keys"].tolist(), reference["shapes"], strict=True):
        shape = [int(size) for size in sizes.split(",") if size]
        if not shape:
            weights[key] = np.array(0)
        elif len(shape) > 1:
            weights[key] = rng.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape).astype("f4")
        elif key.endswith(("weight", "running_var")):
            weights[key] = rng.uniform(0.5, 1, shape).astype("f4")
        else:
            weights[key] = rng.normal(0, 0.1, shape).astype("f4")
    return weights


def test_a_checkpoint_gives_the_embeddings_of_the_makers_code(data, tmp_path):
    reference = np.load(data / "openface-reference.npz")
    write_checkpoint(tmp_path / "openface.pt", seeded_weights(reference))
    (tmp_path / "openface.onnx").write_bytes(convert(tmp_path / "openface.pt").SerializeToString())
    network = Network(tmp_path / "openface.onnx")
    found = np.vstack([network(image[None])[0] for image in reference["image"]])
    assert np.abs(found - reference["embedding"]).max() < 1e-4
    assert np.abs(found - reference["embedding"][::-1]).max() > 1e-3


def test_the_network_is_fed_an_aligned_face_as_rgb_from_0_to_1():
    fed = []
    model = OpenFace(
        lambda planes: fed.append(planes) or [np.ones((1, 128))],
        Calibration.read(CALIBRATIONS / "openface.json"),
    )
    pixels = np.zeros((250, 250, 3), np.uint8)
    pixels[10:106, 10:230] = (0, 51, 255)
    model.embed(Crop(pixels, np.array(LANDMARKS, np.float32) * 2 + 10))
    assert fed[0].shape == (1, 3, 96, 96)
    assert fed[0][0, :, 46, 95] == pytest.approx([1, 0.2, 0])
    assert not fed[0][0, :, 49:].any()
