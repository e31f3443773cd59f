"""The alignment that ArcFace brought and most face networks since expect."""

import numpy as np

from kinfolk.embeddings.alignment import align
from kinfolk.values import Crop, Picture

STANDARD_SIDE_PX = 112
_TEMPLATE = np.array(
    [
        (38.2946, 51.6963),
        (73.5318, 51.5014),
        (56.0252, 71.7366),
        (41.5493, 92.3655),
        (70.7299, 92.2041),
    ]
)


def standard_face(crop: Crop, side_px: int = STANDARD_SIDE_PX) -> Picture:
    return align(crop, _TEMPLATE * (side_px / STANDARD_SIDE_PX), side_px)
