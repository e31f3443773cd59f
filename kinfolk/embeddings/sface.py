"""SFace, the default face model."""

import cv2
import numpy as np

from kinfolk.embeddings.alignment import standard_face, standard_profile
from kinfolk.embeddings.runtime import Embedder
from kinfolk.head_pose import shows_profile
from kinfolk.values import Crop, Vector

_LENS = np.array([0.52, 0.42])
"""Half its width and height, in distances between the eyes."""
_LENS_COLOUR = (15, 15, 20)


class SFace(Embedder[Crop]):
    key = "sface-1"

    def embed(self, media: Crop) -> Vector:
        """A profile is averaged with its mirror image, so either side matches the other."""
        views = [standard_face(media)]
        if shows_profile(media):
            views.append(standard_profile(media)[:, ::-1])
        total = np.sum([self._run(cv2.dnn.blobFromImage(v, swapRB=True)) for v in views], axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)

    def simulate(self, media: Crop) -> list[Crop]:
        """Return the face behind dark glasses."""
        pixels, eyes = media.pixels.copy(), media.landmarks[:2]
        lens = np.rint(np.linalg.norm(eyes[1] - eyes[0]) * _LENS).astype(int).tolist()
        for eye in np.rint(eyes).astype(int).tolist():
            cv2.ellipse(pixels, eye, lens, 0, 0, 360, _LENS_COLOUR, cv2.FILLED)
        return [Crop(pixels, media.landmarks)]
