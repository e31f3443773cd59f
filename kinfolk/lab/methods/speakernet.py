"""A trained SpeakerNet with an RBF-SVM, as in the additive learning slides."""

from dataclasses import replace

from kinfolk.errors import UnavailableError
from kinfolk.lab.methods.classifiers import CLASSIFIERS, on_embeddings
from kinfolk.lab.methods.defaults import embedder
from kinfolk.lab.methods.interface import VOICE, Bench, Candidates, Method
from kinfolk.words import Modality

# A briefly trained network's embeddings lie close together, so narrower kernels are tried too.
_SVM = replace(CLASSIFIERS["rbf-svm"], grid={"gamma": [0.5, 2, 8], "C": [1, 10]})


def _candidates(bench: Bench) -> Candidates:
    if bench.speakernet is None:
        raise UnavailableError(
            "No SpeakerNet was given. Train one with `kinfolk lab train-speaker`, "
            "and name its file with --speakernet."
        )
    return on_embeddings(_SVM, embedder(Modality.VOICE, bench.speakernet))


SPEAKERNET = Method("speakernet", "speakernet", VOICE, _candidates, f"{_SVM.published_percent}%")
