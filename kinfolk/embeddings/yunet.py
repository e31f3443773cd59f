"""YuNet finds faces and their five landmarks."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

from kinfolk.embeddings.runtime import Network
from kinfolk.values import Box, Detection, Picture

_MIN_SCORE = 0.6
_MAX_OVERLAP = 0.3
"""Both as in the makers' evaluation of this network."""
_STRIDES_PX = (8, 16, 32)


class YuNet:
    def __init__(self, network: Network) -> None:
        self._network = network

    def detect(self, picture: Picture) -> list[Detection]:
        height, width = picture.shape[:2]
        tall, wide = (side + -side % _STRIDES_PX[-1] for side in (height, width))
        padded = np.zeros((1, 3, tall, wide), np.float32)
        # Converting whole planes is several times as quick as converting interleaved colours.
        planes = [picture] * 3 if picture.ndim == 2 else cv2.split(picture)
        for plane, levels in zip(padded[0], planes, strict=True):
            plane[:height, :width] = levels
        scores, boxes, marks = (output[0] for output in self._network(padded))
        likely = np.flatnonzero(scores >= _MIN_SCORE)
        if not len(likely):
            return []
        scores, boxes, cells = scores[likely, 0], boxes[likely], _cells(tall, wide)[likely]
        places, strides = cells[:, :2], cells[:, 2:]
        sizes = np.exp(boxes[:, 2:]) * strides
        rectangles = np.hstack([(places + boxes[:, :2]) * strides - sizes / 2, sizes]).tolist()
        marks = (marks[likely].reshape(-1, 5, 2) + places[:, None]) * strides[:, None]
        return [
            Detection(Box(*rectangles[i]), marks[i].copy(), float(scores[i]))
            for i in cv2.dnn.NMSBoxes(rectangles, scores.tolist(), 0, _MAX_OVERLAP)
        ]


@functools.lru_cache(maxsize=8)
def _cells(height: int, width: int) -> NDArray[np.float32]:
    """Return the column, row and stride of each cell that the network reports on."""
    grids = []
    for stride in _STRIDES_PX:
        rows, columns = np.indices((height // stride, width // stride)).reshape(2, -1)
        grids.append(np.column_stack([columns, rows, np.full_like(rows, stride)]))
    return np.concatenate(grids).astype(np.float32)
