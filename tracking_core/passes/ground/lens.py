"""What a walk tells of the lens. Through a longer one, the same strides change a person's size less."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...cameras.camera import Camera
from ...learned.features import RATE
from ...learned.lifter import Lifted
from ..starts.lifted import world_markers

EXACT, STATED = 1e-4, 0.04  # sigmas of a log focal length: calibrated, and as a file states it
# The log focal lengths of unknown footage, against a phone's main camera's: share, mean and standard deviation.
_LENSES = np.array([(0.75, 0, 0.12), (0.25, 0.35, 0.45)])
_STRIDE_SIGMA, _RANGE_SIGMA = 0.08, 0.04  # as shares: of the lifter's speed over a take, and of one distance


def likely_zoom(camera: Camera, lifted: Lifted, given: float, given_sigma: float | None) -> tuple[float, float]:
    """The log of the true focal length over the camera's, and its standard deviation.

    `given` is the same for the lens that the take began with. Its sigma is None if that was a mere guess.
    """
    shares, means, sigmas = (_LENSES if given_sigma is None else np.array([(1, 0, given_sigma)])).T
    walked, sigma = _by_strides(camera, lifted)
    spreads, misses = sigmas**2 + sigma**2, walked - means - given
    odds = shares * np.exp(-0.5 * np.minimum(misses**2 / spreads, 50)) / np.sqrt(spreads)
    zooms, variances = means + given + misses * sigmas**2 / spreads, sigmas**2 * sigma**2 / spreads
    best = odds.argmax()
    return float(zooms[best]), float(np.sqrt(np.average(variances, 0, odds)))


def _by_strides(camera: Camera, lifted: Lifted) -> tuple[float, float]:
    """The zoom at which the distance changes by as much as the lifter has the hips travel along the gaze."""
    nothing = 0.0, 10.0
    if camera.moves or len(lifted.presence) <= 2 * RATE:
        return nothing
    ranges = np.linalg.norm(world_markers(lifted, camera, 1).mean(1) - camera.positions, axis=1)
    ranges, travel = gaussian_filter1d([ranges, np.cumsum(lifted.velocity[:, 2])], 4, mode="nearest")
    span = 3 * RATE // 2
    seen = np.convolve(lifted.presence, np.ones(span + 1), "valid") > 0.95 * span
    closed, walked = ((values[span:] - values[:-span]) * seen for values in (ranges, travel))
    if closed @ walked <= 0.5 * np.linalg.norm(closed) * np.linalg.norm(walked):
        return nothing
    noise = _RANGE_SIGMA * np.median(ranges) / np.sqrt(min(walked @ walked / span, 4 * (walked**2).max()))
    return float(np.log(walked @ walked / (closed @ walked))), float(np.hypot(_STRIDE_SIGMA, noise))
