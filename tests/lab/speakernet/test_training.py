import numpy as np
import pytest

from kinfolk.embeddings.registry import load_own_voice
from kinfolk.errors import RefusedError
from kinfolk.lab.speakernet.validation import Piece, pair_error_rate
from kinfolk.values import Clip
from tests.support import voices
from tests.support.command import Kinfolk

pytest.importorskip("tensorflow")

from kinfolk.lab.speakernet.network import Size, triplet_loss
from kinfolk.lab.speakernet.training import Training


def test_the_loss_is_the_mean_breach_of_the_triplets_that_break_the_margin():
    def loss(*degrees):
        angles = np.radians(degrees, dtype=np.float32)
        points = np.column_stack([np.cos(angles), np.sin(angles)])
        return float(triplet_loss(points, np.array([0, 0, 1])))

    assert loss(0, 10, 180) == 0
    # One anchor has its positive and its negative both at distance 1. The other is safe.
    assert loss(0, 60, 120) == pytest.approx(0.5, abs=1e-5)


def test_a_run_resumes_from_its_checkpoint_and_exports_what_it_learned(tmp_path):
    speakers = {str(person): [(person, 0), (person, 1)] for person in range(4)}
    noise = np.random.default_rng(0).normal(0, 0.1, (12, len(voices.speech(0, 0, 1))))
    unseen = [Piece(str(i % 3), voices.speech(i % 3, i, 1) + n) for i, n in enumerate(noise)]

    def training(width):
        return Training(
            tmp_path, Size(width, 1), 2, speakers, lambda f: voices.speech(*f, 1), unseen
        )

    def exported(run):
        run.export(tmp_path / "net.onnx")
        model = load_own_voice(tmp_path / "net.onnx", calibrated=False)
        return np.array([model.embed(Clip(piece.audio)) for piece in unseen])

    first = training(width=2)
    steps = [first.step(), first.step()]
    resumed = training(width=2)
    embeddings = exported(resumed)

    assert [step.equal_error_rate is None for step in steps] == [True, False]
    assert resumed.steps_done == 2
    assert embeddings.shape == (12, 512)
    assert pair_error_rate(embeddings, [p.speaker for p in unseen]) == pytest.approx(
        steps[1].equal_error_rate
    )
    assert steps[1].equal_error_rate != resumed.start.untrained_equal_error_rate
    with pytest.raises(RefusedError, match="width 2"):
        training(width=3)


def test_a_folder_of_too_few_speakers_is_refused_before_anything_is_written(kinfolk, tmp_path):
    voices.write_wav(tmp_path / "data" / "ada" / "1.wav", voices.speech(0, 0))
    words = "lab", "train-speaker", tmp_path / "data", "--output", tmp_path / "out"
    assert "needs 8 speakers, and the folder has 1" in kinfolk(*words, status=1).err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_training_on_real_speech_lowers_the_error_and_gives_a_network_that_runs(
    kinfolk, data, tmp_path
):
    """The run and the bounds are those of docs/internals/networks.md."""
    words = "lab", "train-speaker", data / "librispeech" / "strangers", "--output", tmp_path
    (result,) = kinfolk.json(*words, "--steps", 1500)
    assert result["equal_error_rate"] < 0.15
    assert result["untrained_equal_error_rate"] > 0.4

    speakers = sorted((data / "librispeech" / "members").iterdir())
    assert len(speakers) == 10
    left_out = 0
    for speaker in speakers:
        alone = Kinfolk(tmp_path / speaker.name)
        alone.configure(f'[models]\nvoice = "{result["model"]}"')
        *enrolled, later = sorted(speaker.iterdir())[:4]
        told = alone("enroll", "Ada", *enrolled, status=None)
        left_out += told.status != 0
        assert "Enrolled Ada" in told.out
        assert alone.json("people")[0]["voices"] > 0
        assert alone.json("identify", later)[0]["voices"]
    assert left_out <= 3
