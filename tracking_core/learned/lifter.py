"""The lifter: a network over two seconds of keypoints that knows both how bodies move and how the detector errs.

It gives the body's own markers, in the picture and in 3D, with how far off each is likely to be; and which way is up,
the hips' velocity, the contacts, and the bones' lengths. `tools/training` makes its weights.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from scipy.ndimage import convolve1d, gaussian_filter1d
from scipy.special import expit, log_softmax

from ..arrays import Bools, Floats, Ints
from ..body.anatomy import CONTACTS, LENGTHS, MARKERS, MIRRORED_CONTACTS, MIRRORED_MARKERS, both_sides, marker_indices
from ..cameras.camera import Camera
from ..observations import Keypoints
from ..parallel import in_parallel
from ..rotations import cross_matrix, to_matrix, unit
from . import locator
from .features import MIRRORED_FEATURES, RATE, Attitude, Gaze, describe, mirror_table
from .layers import Layers, normalised, silu

DILATIONS = (1, 2, 4, 8, 12, 1)
OUTPUTS = {
    "flat": (len(MARKERS), 2),
    "points": (len(MARKERS), 3),
    "log_sigmas": (len(MARKERS), 3),  # of `flat`, of `points` across the gaze, and along it
    "up": (3,),
    "velocity": (3,),
    "log_motion_sigmas": (3,),  # of `up`, of `velocity` across the gaze, and along it
    "still": (len(CONTACTS),),
    "grounded": (len(CONTACTS),),
    "shape": (len(LENGTHS),),
    "turn": (4,),
}
OUTPUT_ENDS = tuple(accumulate(int(np.prod(shape)) for shape in OUTPUTS.values()))
_MIRRORED_OUTPUTS = mirror_table(
    [(MIRRORED_MARKERS, signs) for signs in ([-1, 1], [-1, 1, 1], [1, 1, 1])]
    + [([0], signs) for signs in ([-1, 1, 1], [-1, 1, 1], [1, 1, 1])]
    + [(MIRRORED_CONTACTS, [1])] * 2
    + [(range(len(LENGTHS)), [1]), ([0, 3, 2, 1], [1])]
)
_JOINT_MARKERS = marker_indices(*locator.JOINT_NAMES)
_ON_LIMBS = np.isin(locator.JOINT_NAMES, both_sides("Elbow", "Wrist", "Knee", "Ankle"))
_HALF_SURE = 0.01  # body heights: the sigma of a located joint whose confidence is a half
_REACH, _STRETCH = sum(DILATIONS) + 1, 400  # frames: that an output sees to each side, and that are run at once
_AGREES_WITHIN = 0.04  # body heights
_PRESENCE_FADES_OVER = 8  # frames without a detection


@dataclass(frozen=True)
class Lifted:
    """One view of a person through T frames. 3D values are in the gaze's axes (see `features`) and in body heights."""

    pixels: Floats  # (T, P, 2)
    pixel_sigmas: Floats  # (T, P)
    scales: Floats  # (T,): about the pixels that the body's height would span
    points: Floats  # (T, P, 3), about the middle of the hips
    point_sigmas: Floats  # (T, P, 3)
    up: Floats  # (T, 3)
    up_sigmas: Floats  # (T,)
    velocity: Floats  # (T, 3) of the hips, per frame
    velocity_sigmas: Floats  # (T, 3)
    still: Floats  # (T, CONTACTS): the chance that the point is at rest
    grounded: Floats  # (T, CONTACTS): the chance that it is on the floor
    shape: Floats  # (T, LENGTHS): the skeleton's
    turn: Floats  # (T, 4): log odds of each number of quarter turns: the camera's roll, or for outlines the body's
    presence: Floats  # (T,): 1 among detections, fading to 0 away from them
    axes: Floats  # (T, 3, 3): from the camera's axes to the gaze's
    focal: float  # of the camera that `axes` hold for

    def gaze_rotations(self, camera: Camera, frames: Ints) -> Floats:
        """World to gaze (N, 3, 3), given what the camera is now thought to be."""
        zoom = to_matrix(self._turn_by_zoom(frames) * np.log(camera.focal[0] / self.focal))
        return zoom @ self.axes[frames] @ camera.pose_at(frames)[0]

    def camera_jacobian(self, rotations: Floats, seen: Floats, frames: Ints) -> Floats:
        """Derivatives (N, P, 3, 7), by the camera's step, of world vectors that are `seen` (N, P, 3) from the gaze."""
        across = cross_matrix(seen)
        jacobian = np.zeros((*seen.shape, 7), np.float32)
        rows = across.reshape(len(seen), -1, 3)
        jacobian[..., :3] = (rows @ rotations).reshape(across.shape)
        jacobian[..., 6] = -(rows @ self._turn_by_zoom(frames)[..., None]).reshape(seen.shape)
        return jacobian

    def _turn_by_zoom(self, frames: Ints) -> Floats:
        """A longer lens puts the same pixel nearer the optical axis: the gaze's turn (N, 3) per unit of log focal."""
        x, y, z = self.axes[frames, :, 2].T
        return np.stack([y * z, -x * z, 0 * z], 1)


class Network:
    """Dilated convolutions over time. `mirror` is the order and the signs that give the mirror image's features."""

    def __init__(self, weights: Mapping[str, Floats], mirror: tuple[Ints, Floats]) -> None:
        self._layer, self._mirror = Layers(weights), mirror

    def lifted(self, features: Floats, gaze: Gaze, camera: Camera, found: Bools, attitude: Attitude) -> Lifted:
        """From the features (T, F) of frames in which the person was `found` (T,), or not."""
        outputs = self.run(features)
        if attitude == Attitude.LEVEL:  # A second opinion from the mirror image, where the answer is final.
            (order, signs), (back, back_signs) = self._mirror, _MIRRORED_OUTPUTS
            outputs = (outputs + self.run(features[:, order] * signs)[:, back] * back_signs) / 2
        parts = np.split(outputs.astype(float), OUTPUT_ENDS[:-1], axis=1)
        out = {name: part.reshape(-1, *shape) for (name, shape), part in zip(OUTPUTS.items(), parts, strict=True)}
        sigmas, motion_sigmas = np.exp(out["log_sigmas"]), np.exp(out["log_motion_sigmas"])
        nearby = gaussian_filter1d(found.astype(float), _PRESENCE_FADES_OVER, mode="nearest")
        scales = gaze.scale * camera.focal[0]
        return Lifted(
            pixels=camera.to_pixels(gaze.rays(out["flat"])),
            pixel_sigmas=sigmas[..., 0] * scales[:, None],
            scales=scales,
            points=out["points"],
            point_sigmas=sigmas[..., [1, 1, 2]],
            up=unit(out["up"]),
            up_sigmas=motion_sigmas[:, 0],
            velocity=out["velocity"] / RATE,
            velocity_sigmas=motion_sigmas[:, [1, 1, 2]] / RATE,
            still=expit(out["still"]),
            grounded=expit(out["grounded"]),
            shape=out["shape"],
            turn=log_softmax(out["turn"], 1),
            presence=np.minimum(4 * nearby, 1),
            axes=gaze.axes,
            focal=float(camera.focal[0]),
        )

    def run(self, features: Floats) -> Floats:
        """The network alone: outputs (T, all of OUTPUTS) of features (T, FEATURES)."""

        def run_part(frames: Ints) -> Floats:
            first = max(frames[0] - _REACH, 0)
            return self._run_stretch(features[first : frames[-1] + 1 + _REACH])[frames - first]

        if len(features) <= _STRETCH:
            return self._run_stretch(features)
        parts = np.array_split(np.arange(len(features)), -(-len(features) // _STRETCH))
        return np.concatenate(list(in_parallel(run_part, parts)))

    def _embedded(self, features: Floats) -> Floats:
        return features

    def _run_stretch(self, features: Floats) -> Floats:
        features = self._embedded(features)
        hidden = self._layer("enter", features)
        for k, dilation in enumerate(DILATIONS):
            padded = np.pad(normalised(hidden), ((dilation, dilation), (0, 0)))
            taps = np.hstack([padded[start : start + len(hidden)] for start in (0, dilation, 2 * dilation)])
            mixed = self._layer(f"mix.{k}", taps)
            hidden = hidden + self._layer(f"merge.{k}", silu(mixed))
        outputs = self._layer("leave", hidden) + self._layer("skip", features)
        smooth: Floats = convolve1d(outputs, [0.25, 0.5, 0.25], axis=0, mode="nearest")
        return smooth


class Lifter(Network):
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        super().__init__(weights, MIRRORED_FEATURES)

    def __call__(self, keypoints: Keypoints, camera: Camera, attitude: Attitude = Attitude.UPRIGHT) -> Lifted:
        """Lift keypoints that are on the take's frames. If the camera is known to be LEVEL, `up` only echoes it."""
        lifted = self.lifted(*describe(keypoints, camera, attitude), camera, keypoints.found, attitude)
        pixels, sigmas = _joined(lifted.pixels, lifted.pixel_sigmas, keypoints, lifted.scales)
        return replace(lifted, pixels=pixels, pixel_sigmas=sigmas)


def _joined(pixels: Floats, sigmas: Floats, keypoints: Keypoints, scales: Floats) -> tuple[Floats, Floats]:
    """Markers (T, P, 2) and their sigmas (T, P), as the product with the keypoints that roughly agree with them.

    The network leans towards usual poses. The locator's joints have no offset for it to remove, and tell their own
    sigmas; of another detector's keypoints, only the limbs' are that near the centres.
    """
    confidence = keypoints.confidence[:, locator.JOINTS]
    if keypoints.relative is None:
        odds = confidence * _ON_LIMBS
    else:
        odds = (sigmas[:, _JOINT_MARKERS] / (_HALF_SURE * scales[:, None])) ** 2 * confidence / (1.02 - confidence)
    ways = keypoints.pixels[:, locator.JOINTS] - pixels[:, _JOINT_MARKERS]
    odds = odds / (1 + (np.linalg.norm(ways, axis=-1) / (_AGREES_WITHIN * scales[:, None])) ** 6)
    pixels[:, _JOINT_MARKERS] += (odds / (1 + odds))[..., None] * ways
    sigmas[:, _JOINT_MARKERS] /= np.sqrt(1 + odds)
    return pixels, sigmas
