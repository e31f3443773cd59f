"""How much of a head the methods that work on raw pixels are shown."""

from collections.abc import Callable
from typing import TypeAlias

from kinfolk.embeddings.alignment import standard_face
from kinfolk.values import Crop, Picture

Framing: TypeAlias = Callable[[Crop], Picture]


def head(crop: Crop) -> Picture:
    """With the hair and some background, unaligned."""
    return crop.pixels


def face_box(crop: Crop, side_px: int = 72) -> Picture:
    """From the brows to the chin, aligned, as a face detector's box.

    The standard face also has corners of background, whose contrast outweighs the features.
    """
    left = round(side_px * 0.28)
    top = round(side_px * 0.39)
    return standard_face(crop, side_px + 2 * left)[top : top + side_px, left : left + side_px]


FRAMINGS: dict[str, Framing] = {"head": head, "face box": face_box}
