"""What the steps of body tracking share. Those of one step alone stand beside it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BodyParameters:
    step_s: float = 0.19
    """Between two comparisons of the picture. Raising it loses people who hurry."""
    resting_step_s: float = 0.39
    """The same while everybody keeps their place."""
    look_every_s: float = 1.8
    """For the detector, while a body moves. Raising it lets the box stray."""
    rest_after_s: float = 0.7
    """Without moving as a whole. Raising it delays each departure."""
    still_for_s: float = 8 * 3600
    """With no movement at all. Raising it prolongs a mistake, and lowering it drops a sleeper."""
    unsure_for_s: float = 600.0
    """The same for one who was walking when it went dark, or never stood or showed a face."""
    doubtful_for_s: float = 20.0
    """The same for what may be only a door, a bag or a picture."""
    merged_for_s: float = 8.0
    """Two boxes on one place become one after this. Raising it keeps somebody who has gone."""
    whole_share: float = 0.4
    """Of a body's area, for a movement to be all of it. Lowering it lets a pet carry it off."""
