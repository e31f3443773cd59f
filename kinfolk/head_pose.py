"""A head's yaw and pitch, as far as five landmarks tell them."""

from dataclasses import dataclass

import numpy as np

from kinfolk.values import Clip, Crop, Landmarks

EYES_AND_MOUTH = np.array([[1, 1, 0, 0, 0], [0, 0, 0, 1, 1]], np.float32) / 2
"""Times five landmarks, it gives the middle of the eyes and that of the mouth."""
_PROFILE_NOSE_ASIDE = 0.25
"""In distances between the eyes. 98% of CFP's profiles pass. Lower, more faces cost two runs."""
_MAX_NOSE_ASIDE, _MAX_NOSE_DOWN, _MIN_EYES_APART = 0.24, 0.625, 0.76
"""Of a frontal face. About 93% of LFW's faces pass, and 5% of CFP's profiles."""


@dataclass(frozen=True)
class HeadPose:
    """In distances from eyes to mouth."""

    nose_aside: float
    nose_down: float
    eyes_apart: float

    @classmethod
    def of(cls, landmarks: Landmarks) -> "HeadPose":
        eyes, mouth = EYES_AND_MOUTH @ landmarks @ [1, 1j]
        down = mouth - eyes if abs(mouth - eyes) >= 1 else 1j
        nose, across = (landmarks[2] @ [1, 1j] - eyes) / down, landmarks[1] - landmarks[0]
        return cls(abs(nose.imag), nose.real, float(np.linalg.norm(across) / abs(down)))

    @property
    def is_frontal(self) -> bool:
        is_level = self.nose_aside < _MAX_NOSE_ASIDE and self.nose_down < _MAX_NOSE_DOWN
        return bool(is_level and self.eyes_apart > _MIN_EYES_APART)

    @property
    def is_profile(self) -> bool:
        return bool(self.nose_aside > _PROFILE_NOSE_ASIDE * self.eyes_apart)


def shows_profile(media: Crop | Clip) -> bool:
    return isinstance(media, Crop) and HeadPose.of(media.landmarks).is_profile
