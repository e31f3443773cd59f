"""A copy of a household's gallery, on which files are recognised and nothing is learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from kinfolk.arbiter.recognition.galleries import Galleries
from kinfolk.arbiter.recognition.svm import solve
from kinfolk.embeddings.interface import Networks
from kinfolk.errors import RefusedError
from kinfolk.household.classifiers.cache import CachingSolver
from kinfolk.values import Reference, Rejection
from kinfolk.words import Modality, Origin

if TYPE_CHECKING:
    from kinfolk.pipeline.pipeline import Pipeline

_ROOM = "file"


@dataclass(frozen=True)
class Snapshot:
    networks: Networks
    galleries: Galleries
    names: Mapping[str, str]
    revision: str = ""
    """Of the household that it is a copy of."""

    @classmethod
    def read(cls, copy: Mapping[str, Any], networks: Networks) -> "Snapshot":
        """Fit the galleries to the answer of the operation `gallery.copy`."""
        if copy["models"] != [networks.face_embedder.key, networks.voice_embedder.key]:
            raise RefusedError(
                "The running daemon uses other models than the settings name. Restart it."
            )
        references = [
            Reference(
                row["sample_id"],
                row["person_id"],
                Modality(row["modality"]),
                Origin(row["origin"]),
                np.array(row["embeddings"], np.float32),
                row["speech_s"],
                row["profile"],
            )
            for row in copy["references"]
        ]
        rejections = [
            Rejection(r["person_id"], Modality(r["modality"]), np.array(r["embedding"], np.float32))
            for r in copy["rejections"]
        ]
        solver = CachingSolver(solve, copy["solutions"])
        galleries = Galleries.fit(references, rejections, networks.calibrations, solver)
        return cls(networks, galleries, copy["names"], copy["revision"])

    def pipeline(self) -> "Pipeline":
        """Return a pipeline that knows nothing of earlier files. A photo needs none."""
        from kinfolk.arbiter.arbiter import Arbiter
        from kinfolk.pipeline.pipeline import Pipeline
        from kinfolk.sensing.active_speaker.av_offset import AvOffset
        from kinfolk.sensing.perception import Perception

        perception = Perception(self.networks, _ROOM, AvOffset.of_a_file())
        return Pipeline(perception, Arbiter(self.galleries), self.names)
