"""Priors on what all frames share: the bones' lengths, the body's widths and the cameras."""

import numpy as np

from ..body.anatomy import LENGTHS, STATURE
from ..body.flesh import PARTS
from ..body.metaballs import ENDS, Physique
from ..body.skeleton import Skeleton
from ..cameras.camera import Camera
from ..solvers.smoother import BlockPrior

# How much each width varies: with stoutness, with trousers and boots against bare legs, and by itself.
_VARIATION = {"head": (0.02, 0, 0.04), "hand": (0.02, 0, 0.04), "foot": (0.02, 0.08, 0.06)}
_VARIATION |= {"thigh": (0.12, 0.04, 0.05), "shin": (0.1, 0.1, 0.05), "ankle": (0.05, 0.25, 0.12)}
_LENGTH_SIGMAS = {"neck": 0.05, "shoulders": 0.07, "upper_arm": 0.05, "forearm": 0.05, "pelvis": 0.04, "foot": 0.025}
_FIXED = 1e-4


def shape_prior(likely: Skeleton, stature_sigma: float, weight: float) -> BlockPrior:
    """Proportions near the `likely` ones, whose sum is the height to within the fraction `stature_sigma`.

    A detector errs alike in every frame of one person, so a longer take needs more `weight`, not less.
    """
    lengths = np.diag([weight / _LENGTH_SIGMAS.get(name, 0.03) for name in LENGTHS])
    stature = STATURE / stature_sigma
    return BlockPrior(likely, np.vstack([lengths, stature]))


def camera_prior(camera: Camera, anchored: bool, tilt_sigma: float, lens_sigma: float) -> BlockPrior:
    """A hold on the camera's tilt and lens. One must be `anchored`, as nothing tells where the scene is."""
    across = _FIXED if anchored else 1.0
    return BlockPrior(camera, np.diag(1 / np.array([tilt_sigma, tilt_sigma, across, across, across, 2.0, lens_sigma])))


def physique_prior(weight: float) -> BlockPrior:
    """Usual widths and lengths. Clothes mislead alike in every frame, so a longer take needs more `weight`."""
    sigmas = np.array([_VARIATION.get(part, (0.12, 0, 0.05)) for part in PARTS] + [(0, 0, 0.03)] * len(ENDS))
    covariance = sigmas[:, :2] @ sigmas[:, :2].T + np.diag(sigmas[:, 2] ** 2)
    return BlockPrior(Physique(), weight * np.linalg.inv(np.linalg.cholesky(covariance)))
