"""What may lie beside a corpus's folder: real rooms and noises, and faces of many ages."""

from pathlib import Path

from kinfolk.embeddings.interface import Networks
from kinfolk.embeddings.sface import SFace
from kinfolk.lab.corpus.subjects import Life, read_lives
from kinfolk.lab.degrade import Acoustics

AGES_FILE = "fgnet-sface.npz"


def acoustics_beside(corpus: Path) -> Acoustics | None:
    data = corpus.resolve().parent
    return Acoustics.read(data) if (data / "rooms").is_dir() and (data / "noise").is_dir() else None


def lives_beside(corpus: Path, networks: Networks) -> list[Life]:
    """The file holds embeddings and no photos, so it serves only the model that made them."""
    path = corpus.resolve().parent / AGES_FILE
    return read_lives(path) if isinstance(networks.face_embedder, SFace) and path.is_file() else []
