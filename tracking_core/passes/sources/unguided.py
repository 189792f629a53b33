"""What depth and templates share: with no detector to lean on, they lean on everyday poses."""

from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...body.anatomy import ANCESTRY, BONE_NAMES, CONTACTS, both_sides
from ...body.metaballs import BALL_BONES
from ...corrections import Feel
from ...evidence.interface import BODY, Evidence, camera_key
from ...evidence.priors.contacts import Floor
from ...evidence.priors.pose_prior import PosePrior
from ...evidence.priors.solid import Solid
from ...evidence.skin import soft_body
from ...sides import mirrored_states
from ...solvers.smoother import Estimate
from ...take import Hypotheses
from .. import weights
from ..ground.footing import Footing
from .interface import Source
from .motion_prior import smoothness

_LIMB_ROOTS = [BONE_NAMES.index(name) for name in both_sides("Arm") + both_sides("UpLeg")]
_LIMB_BALLS = ANCESTRY[BALL_BONES][:, _LIMB_ROOTS]
_LIMB_BALLS = np.column_stack([1 - _LIMB_BALLS.sum(1), _LIMB_BALLS])  # (M, LIMBS)


class UnguidedSource(Source):
    """One fixed camera, which shows the body on the frames that are `seen` (T,), `rate` to the second.

    Args:
        poses: (K, dof), everyday poses of the default skeleton.
        has_floor: Whether Z = 0 is known to be the floor.
    """

    def __init__(self, seen: Bools, poses: Floats, has_floor: bool, rate: float, feel: Feel) -> None:
        self.presence = 1.0 * seen
        self._poses = np.concatenate([poses, mirrored_states(poses)])
        self._has_floor, self._rate, self._feel = has_floor, rate, feel

    def frame_evidence(self) -> list[Evidence[Any]]:
        priors: list[Evidence[Any]] = [PosePrior.of(self._poses, weights.POSE_PRIOR_IN_FILTER)]
        if self._has_floor:
            count = len(self.seen)
            priors.append(Floor(np.zeros((count, len(CONTACTS))), np.full((count, 1), weights.UNDER_FLOOR)))
        return [*priors, Solid(weights.SOLID)]

    def take_priors(self) -> list[Evidence[Any]]:
        gentle = smoothness(weights.ACCELERATION_UNGUIDED, self._rate, self._feel)
        return [gentle, PosePrior.of(self._poses, weights.POSE_PRIOR)]

    def footing(self, estimate: Estimate) -> Footing:
        return Footing.of_path(estimate.shared[BODY], estimate.states, self._rate, self._has_floor)

    def confidence(self, estimate: Estimate, hypotheses: Hypotheses) -> Floats:
        """How much of each limb the camera could see, which is all that speaks for it."""
        skeleton, camera, shares = estimate.shared[BODY], estimate.shared[camera_key(0)], []
        for frames in np.array_split(np.arange(len(self.seen)), len(self.seen) // 256 + 1):
            body = soft_body(skeleton.pose(estimate.states[frames]), estimate.shared)
            pixels, eyes = camera.project(body.centres, frames), camera.pose_at(frames)[1]
            hidden = body.hides(eyes[..., None], body.centres.swapaxes(1, 2), 0.08 * skeleton.height)
            shown = ~hidden & ((pixels >= 0) & (pixels < camera.size)).all(-1)
            shares.append(shown @ _LIMB_BALLS / _LIMB_BALLS.sum(0))
        return np.minimum(0.1 + 1.4 * np.concatenate(shares), 0.9) * self.seen[:, None]
