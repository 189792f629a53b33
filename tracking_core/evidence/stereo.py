"""Stereo's evidence: samples of the metaballs' skin are as far from a camera as matching found them to be."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..body.model import Posed
from ..rotations import unit
from .interface import Derivatives, Residuals, Shared, camera_key, cauchy
from .markers import body_residuals


@dataclass(frozen=True)
class StereoDepths:
    """`(|sample − eye| − matched distance) / σ` under a Cauchy loss, for R samples a frame. The camera is held.

    Each match stays with the bone on which it was made. Snapping to the nearest skin, as a depth camera's points do,
    would leave a limb that is a hand's length off where it is.
    """

    view: int
    bones: Ints  # (T, R)
    offsets: Floats  # (T, R, 3): metres, in the bone's frame
    distances: Floats  # (T, R)
    weights: Floats  # (T, R): 1 / σ; 0 for no match
    weight: float  # of one sample, as neighbours share the skin's error

    span = 1

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        bones, weights, poses = self.bones[frames], self.weights[frames], np.arange(len(frames))[:, None]
        points = posed.positions[poses, bones] + np.einsum(
            "nrab,nrb->nra", posed.rotations[poses, bones], self.offsets[frames]
        )
        rays = points - shared[camera_key(self.view)].pose_at(frames)[1][:, None]
        errors = ((np.linalg.norm(rays, axis=-1) - self.distances[frames]) * weights)[..., None]
        cost, robust = cauchy(errors, 2)
        robust *= np.sqrt(self.weight)
        by_frames = [posed.jacobian(bones, points, unit(rays) * robust * weights[..., None])] if derivatives else []
        return body_residuals(posed, cost * self.weight, errors * robust, by_frames)
