"""Joint angles go together as they do in everyday poses, which is all that is known of a hidden limb."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...body.anatomy import ANGLES, DOF
from ...body.articulation import JOINTS
from ...body.model import Posed
from ..interface import Derivatives, Residuals, Shared, squared

_FREEDOM = 0.3 * np.radians([angle.sigma for angle in ANGLES])  # that each angle has beyond what the poses show


@dataclass(frozen=True)
class PosePrior:
    """`root · (angles − mean)`: a Gaussian over all joint angles."""

    mean: Floats  # (angles,)
    root: Floats  # (angles, angles)

    span = 1

    @classmethod
    def of(cls, poses: Floats, weight: float) -> "PosePrior":
        """From states (K, dof)."""
        covariance = np.cov(poses[:, JOINTS].T) + np.diag(_FREEDOM**2)
        return cls(poses[:, JOINTS].mean(0), weight * np.linalg.inv(np.linalg.cholesky(covariance)))

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        values = (posed.states[:, JOINTS] - self.mean) @ self.root.T
        slopes = np.pad(self.root, ((0, 0), (JOINTS.start, 0))).astype(np.float32)
        return squared(values, np.broadcast_to(slopes, (len(values), len(slopes), DOF)) if derivatives else None)
