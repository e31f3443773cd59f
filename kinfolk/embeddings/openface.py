"""OpenFace nn4.small2.v1, the face model of the additive learning slides."""

import cv2
import numpy as np

from kinfolk.calibration import Calibration
from kinfolk.embeddings.alignment import align
from kinfolk.embeddings.downloads import Download
from kinfolk.embeddings.runtime import Network, unit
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


class OpenFace:
    key = "openface-1"

    def __init__(self, network: Network, calibration: Calibration) -> None:
        self._network = network
        self.calibration = calibration

    def embed(self, media: Crop) -> Vector:
        planes = cv2.dnn.blobFromImage(align(media, _TEMPLATE, _SIDE_PX), 1 / 255, swapRB=True)
        return unit(self._network(np.asarray(planes, np.float32))[0])

    def simulate(self, media: Crop) -> list[Crop]:
        return []
