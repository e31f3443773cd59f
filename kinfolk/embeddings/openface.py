"""OpenFace nn4.small2.v1, the face model of the additive learning slides."""

import cv2

from kinfolk.embeddings.alignment import align
from kinfolk.embeddings.downloads import Download
from kinfolk.embeddings.runtime import Embedder
from kinfolk.values import Crop, Vector

OPENFACE = Download(
    "nn4.small2.v1.pt",
    None,
    "md5:8de23b5e35e49df171175d28847c67c4",
    ("https://storage.cmusatyalab.org/openface-models/{name}",),
    "openface",
)

_SIDE_PX = 96
_TEMPLATE = ((26.52, 14.74), (70.39, 14.28), (48.68, 40.82), (30.24, 60.75), (68.03, 61.22))


class OpenFace(Embedder[Crop]):
    key = "openface-1"

    def embed(self, media: Crop) -> Vector:
        planes = cv2.dnn.blobFromImage(align(media, _TEMPLATE, _SIDE_PX), 1 / 255, swapRB=True)
        return self._run(planes)
