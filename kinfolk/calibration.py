"""A model's own thresholds."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter


@dataclass(frozen=True)
class Calibration:
    name_similarity: float
    """Below this cosine to a person's mean, nobody is named."""
    same_similarity: float
    """Two single samples below this cosine are taken for different people."""

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        return TypeAdapter(cls).validate_json(path.read_bytes())
