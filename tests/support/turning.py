"""Pictures and scenes on their side, upside down, or at any other angle."""

import cv2
import numpy as np


def turned(picture, degrees, whole=True):
    """Turn clockwise. With `whole`, the canvas grows so that no corner is lost."""
    height, width = picture.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -degrees, 1)
    size = np.array([width, height])
    if whole:
        size = np.rint(np.abs(matrix[:, :2]) @ size).astype(int)
        matrix[:, 2] += (size - (width, height)) / 2
    return cv2.warpAffine(picture, matrix, size.tolist())


def turned_photo(path, degrees, folder):
    """A JPEG with no orientation tag."""
    folder.mkdir(parents=True, exist_ok=True)
    copy = folder / f"{path.parent.name}-{path.stem}-{degrees:.0f}.jpg"
    cv2.imwrite(str(copy), turned(cv2.imread(str(path)), degrees))
    return copy
