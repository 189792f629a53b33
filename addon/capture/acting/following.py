"""What following a hand and following a face have in common."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.learned.reader import Reader
from ..detect.blazepose import Region
from ..files import ASSETS
from .sizes import body_scales

REMEMBERED = 0.3  # seconds for which a part's last crop is worth trying
RETRY = 0.19  # seconds between searches for one that is lost
TRIES = 3  # crops in a row, each placed from the last


class Body(NamedTuple):
    """One person's keypoints in one frame."""

    pixels: Floats  # (K, 2)
    confidence: Floats  # (K,)

    @property
    def scale(self) -> float:
        return float(body_scales(self.pixels, self.confidence))


@cache
def load_reader(part: str) -> Reader:
    with np.load(ASSETS / f"{part}_reader.npz") as weights:
        return Reader(weights)


def fits(crop: Region, part: Region) -> bool:
    """Whether the crop was close enough to the part for its reading to be good."""
    near = np.linalg.norm(crop.centre - part.centre) < 0.11 * crop.side
    return bool(near and 0.77 < part.side / crop.side < 1.3 and np.cos(crop.angle - part.angle) > np.cos(0.45))
