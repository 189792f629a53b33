"""Joints whose places in the world are given, as by a posed rig."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...body.anatomy import BONE_NAMES
from ...body.model import Posed
from ..interface import BODY, Derivatives, Residuals, Shared
from ..markers import body_residuals

# In body heights. Rigs agree on where a limb's joints are, but not on the spine's.
_LOOSE = ("Hips", "Spine", "Spine1", "Spine2", "LeftShoulder", "RightShoulder")
_SIGMAS = np.array([0.05 if name in _LOOSE else 0.012 if name in ("Neck", "Head") else 0.004 for name in BONE_NAMES])


@dataclass(frozen=True)
class GivenJoints:
    """`(bone's head − given place) / σ`."""

    places: Floats  # (T, J, 3); NaN where there is none

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        places = self.places[frames]
        weights = np.isfinite(places) / (_SIGMAS[:, None] * shared[BODY].height)
        values, by_frames = weights * (posed.positions - np.nan_to_num(places)), []
        if derivatives:
            directions = (weights[..., None] * np.eye(3)).reshape(len(frames), -1, 3)
            by_frames = [posed.jacobian(np.arange(len(_SIGMAS)).repeat(3), posed.positions.repeat(3, 1), directions)]
        return body_residuals(posed, 0.5 * (values * values).sum((1, 2)), values, by_frames)
