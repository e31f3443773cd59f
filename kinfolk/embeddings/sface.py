"""SFace, the default face model."""

import cv2
import numpy as np

from kinfolk.calibration import Calibration
from kinfolk.embeddings.runtime import Network, unit
from kinfolk.embeddings.standard_face import standard_face
from kinfolk.values import Crop, Vector


class SFace:
    key = "sface-1"

    def __init__(self, network: Network, calibration: Calibration) -> None:
        self._network = network
        self.calibration = calibration

    def embed(self, media: Crop) -> Vector:
        planes = cv2.dnn.blobFromImage(standard_face(media), swapRB=True)
        return unit(self._network(np.asarray(planes, np.float32))[0])

    def simulate(self, media: Crop) -> list[Crop]:
        return []
