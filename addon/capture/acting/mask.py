"""The mean face that the overlay and Blender show."""

from functools import cache

import numpy as np

from ....tracking_core.body.face import Mask
from ..files import ASSETS


@cache
def load_mask() -> Mask:
    with np.load(ASSETS / "face_mask.npz") as arrays:
        return Mask(**dict(arrays) | {"shapes": arrays["shapes"].astype(np.float32)})
