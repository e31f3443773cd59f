"""Every method that can be compared, the quickest to train first."""

from collections.abc import Sequence

from kinfolk.errors import BadInputError, needs_extra
from kinfolk.lab.methods.interface import Method

with needs_extra("lab", "Comparing methods"):
    from kinfolk.lab.methods import classifiers, defaults, facesir, fusions, wavelets
    from kinfolk.lab.methods.eigenfaces import EIGENFACES
    from kinfolk.lab.methods.formants import FORMANTS
    from kinfolk.lab.methods.gmm import GMM
    from kinfolk.lab.methods.speakernet import SPEAKERNET

METHODS = (
    *defaults.METHODS,
    SPEAKERNET,
    *classifiers.METHODS,
    EIGENFACES,
    GMM,
    *fusions.METHODS,
    *wavelets.METHODS,
    FORMANTS,
    *facesir.METHODS,
)


def choose(words: Sequence[str]) -> list[Method]:
    """Return the methods and the families that are named, or with no words all."""
    known = dict.fromkeys([m.family for m in METHODS] + [m.name for m in METHODS])
    for word in words:
        if word not in known:
            raise BadInputError(f"There is no method {word!r}. Choose from: {', '.join(known)}.")
    return [m for m in METHODS if not words or m.name in words or m.family in words]
