"""SFace, the default face model."""

import cv2
import numpy as np

from kinfolk.calibration import Calibration
from kinfolk.embeddings.alignment import align
from kinfolk.embeddings.runtime import Network, unit
from kinfolk.values import Crop, Vector

_SIDE_PX = 112
_TEMPLATE = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)


class SFace:
    key = "sface-1"

    def __init__(self, network: Network, calibration: Calibration) -> None:
        self._network = network
        self.calibration = calibration

    def embed(self, media: Crop) -> Vector:
        planes = cv2.dnn.blobFromImage(align(media, _TEMPLATE, _SIDE_PX), swapRB=True)
        return unit(self._network(np.asarray(planes, np.float32))[0])

    def simulate(self, media: Crop) -> list[Crop]:
        return []
