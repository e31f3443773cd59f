"""FastestDet finds people, whichever way they face."""

import cv2
import numpy as np

from kinfolk.embeddings.optional import OptionalNetwork
from kinfolk.values import Box, Figure, Picture

_SIDE_PX, _GRID = 352, 22
_FIRST_CLASS = 5
"""The planes before it hold objectness and the box. The first class is "person"."""
_MIN_SCORE, _MAX_OVERLAP = 0.3, 0.45


class FastestDet:
    def __init__(self, network: OptionalNetwork) -> None:
        self._network = network

    def detect(self, picture: Picture) -> list[Figure] | None:
        if not (network := self._network.get()):
            return None
        height, width = picture.shape[:2]
        doubled = cv2.resize(picture, (2 * _SIDE_PX,) * 2) if width > 2 * _SIDE_PX else picture
        batch = cv2.dnn.blobFromImage(doubled, 1 / 255, (_SIDE_PX, _SIDE_PX))
        planes = network(np.asarray(batch, np.float32))[0][0]
        scores = planes[0] ** 0.6 * planes[_FIRST_CLASS] ** 0.4
        figures = []
        for row, column in np.argwhere(scores >= _MIN_SCORE).tolist():
            cell = planes[:, row, column]
            if cell[_FIRST_CLASS:].argmax() == 0:
                size = (width, height) / (1 + np.exp(-cell[3:5]))
                middle = (width, height) * np.add((column, row), np.tanh(cell[1:3])) / _GRID
                box = Box(*(middle - size / 2).tolist(), *size.tolist())
                figures.append(Figure(box, float(scores[row, column])))
        boxes, best = [f.box.rounded() for f in figures], [f.score for f in figures]
        return [figures[i] for i in cv2.dnn.NMSBoxes(boxes, best, 0, _MAX_OVERLAP)]
