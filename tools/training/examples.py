"""Training examples: shots spoilt in the ways that users' footage is, and what the lifter should say of them."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import (
    CONTACT_HEIGHTS,
    MIRRORED_MARKERS,
    both_sides,
    marker_indices,
)
from ...tracking_core.cameras.camera import Camera
from ...tracking_core.evidence.priors.contacts import CONTACT_MARKERS
from ...tracking_core.learned.features import RATE, Attitude, Gaze, describe
from ...tracking_core.observations import KEYPOINT_NAMES, MIRRORED_KEYPOINTS, Keypoints, keypoint_indices
from ...tracking_core.rotations import to_matrix, unit
from .detector_model import NEAREST_MARKERS, DetectorModel
from .filming import WIDTH, film
from .motions import FRAMES, Motions
from .shots import Shot

_HIPS = marker_indices("LeftHip", "RightHip")
_LEGS = keypoint_indices(*both_sides("Knee", "Ankle", "Heel", "Toe"))
_ARMS = keypoint_indices(*both_sides("Elbow", "Wrist", "Pinky", "Index", "Thumb"))
_FINGERS, _FEET = (keypoint_indices(*both_sides(*n)) for n in (("Pinky", "Index", "Thumb"), ("Heel", "Toe")))
_FLIP = np.array([-1, 1, 1])


def imagined(motions: Motions, shape: Floats, detector: DetectorModel, rng: np.random.Generator) -> Shot:
    """A shot that was never rendered, of someone of about this `shape`."""
    motion = motions.draw(rng, shape)
    markers = motion.skeleton.pose(motion.states).markers
    camera = film(markers, rng, close=rng.random() < 0.14)
    return detector(Shot(markers, motion.skeleton.shape, camera, None, motion.obeys_gravity, True), rng)


def mirrored(shot: Shot) -> Shot:
    camera = shot.camera
    keypoints, located = (
        Keypoints(
            seen.times,
            seen.pixels[:, MIRRORED_KEYPOINTS] * _FLIP[:2] + [WIDTH - 1, 0],
            seen.confidence[:, MIRRORED_KEYPOINTS],
            seen.relative[:, MIRRORED_KEYPOINTS] * _FLIP,
        )
        for seen in (shot.keypoints, shot.located)
    )
    camera = replace(camera, rotations=camera.rotations * np.outer(_FLIP, _FLIP), positions=camera.positions * _FLIP)
    markers = shot.markers[:, MIRRORED_MARKERS] * _FLIP
    return replace(shot, markers=markers, camera=camera, keypoints=keypoints, located=located)


def _stretch(rng: np.random.Generator, longest: int) -> slice:
    length = rng.integers(1, longest + 1)
    start = rng.integers(-length // 2, FRAMES)
    return slice(max(start, 0), start + length + 1)


def _less_well_located(shot: Shot, rng: np.random.Generator) -> Keypoints:
    """On real footage the locator mends less than it does on rendered figures, and is too sure of itself."""
    plain, located, share = shot.keypoints, shot.located, rng.uniform(-0.3, 0.6) * (rng.random() < 0.5)
    pixels = located.pixels + share * (plain.pixels - located.pixels)
    return replace(located, pixels=pixels, relative=located.relative + share * (plain.relative - located.relative))


def _other_person(shot: Shot, seen: Keypoints, rng: np.random.Generator) -> Keypoints:
    """Real people and their clothes vary more than the avatars do: move the points about on the body."""
    local = shot.camera.to_local(shot.markers, np.arange(FRAMES))
    left = unit(local[:, _HIPS[0]] - local[:, _HIPS[1]])
    up = unit(local[:, marker_indices("Neck")[0]] - local[:, _HIPS].mean(1))
    own = rng.normal(size=(2, len(KEYPOINT_NAMES), 3))
    offsets = (0.6 * own[0] + own[1] + own[1, MIRRORED_KEYPOINTS] * _FLIP) * 0.003 * rng.exponential()
    offsets[keypoint_indices(*both_sides("Hip"))] *= [1.6, 1.6, 2.6]  # Hips hide under clothes.
    moves = offsets @ np.stack([left, np.cross(up, left), up], 1)
    anchors = local[:, NEAREST_MARKERS]
    pixels = seen.pixels + shot.camera.to_pixels(anchors + moves) - shot.camera.to_pixels(anchors)
    shear = np.diag(np.exp(rng.normal(0, [0.03, 0.03, 0.08])))
    shear[:2, 2] = rng.normal(0, [0.03, 0.06])
    relative = (seen.relative + 3 * moves) @ shear * np.exp(rng.normal(0, 0.03))
    return replace(seen, pixels=pixels, relative=relative)


def spoilt(shot: Shot, rng: np.random.Generator) -> Keypoints:
    # Other detectors have no locator, no 3D, fewer points, and another idea of confidence.
    foreign = rng.random() < 0.12
    seen = _other_person(shot, shot.keypoints if foreign else _less_well_located(shot, rng), rng)
    pixels, confidence, relative = seen.pixels, seen.confidence.copy(), seen.relative
    for group, chance in ((_LEGS, 0.15), (_ARMS, 0.04), (np.arange(len(KEYPOINT_NAMES)), 0.05)):
        for _ in range(rng.integers(1, 3) * (rng.random() < chance)):
            frames = _stretch(rng, 18)
            for values in (pixels, confidence, relative):
                values[frames, group] = values[frames, MIRRORED_KEYPOINTS[group]]
    if rng.random() < 0.12:
        confidence[_stretch(rng, 30)] = 0
    if foreign:
        relative = None
        confidence[:, _FINGERS + _FEET * (rng.random() < 0.4)] = 0
        confidence *= rng.uniform(0.6, 1) * (confidence > rng.uniform(0, 0.3))
    if confidence.any(1).sum() < 9:
        return seen
    every = rng.choice([1, 2, 3], p=[0.75, 0.19, 0.06])  # slow footage, or a network run on fewer frames
    rows = slice(rng.integers(every), None, every)
    sparse = Keypoints(seen.times[rows], pixels[rows], confidence[rows], None if relative is None else relative[rows])
    return sparse.at(seen.times) if sparse.found.any() else seen


def guessed(camera: Camera, attitude: Attitude, rng: np.random.Generator) -> tuple[Camera, int]:
    """The camera as a pass might take it to be, and the quarter turns about its axis that would mend that."""
    rotations = camera.rotations
    if attitude == Attitude.LEVEL:
        return replace(camera, rotations=to_matrix(rng.normal(0, [0.03, 0, 0.015])) @ rotations), 0
    if attitude == Attitude.ANY or rng.random() < 0.7:  # assumed level and still
        rotations = np.repeat(Camera.usual(camera.size).rotations, len(rotations) if rng.random() < 0.7 else 1, 0)
    turns = rng.integers(4) * (attitude == Attitude.ANY)
    roll = rng.normal(0, 0.03 if rng.random() < 0.9 else 0.25)
    rotations = to_matrix(np.array([0, 0, roll - turns * np.pi / 2])) @ rotations
    return replace(camera, rotations=rotations, positions=camera.positions[: len(rotations)]), turns


def example(shot: Shot, keypoints: Keypoints, rng: np.random.Generator) -> dict[str, Floats]:
    """Features, and targets named as the lifter's outputs are."""
    attitude = rng.choice(list(Attitude), p=[0.08, 0.34, 0.58])
    camera, turns = guessed(shot.camera, attitude, rng)
    features, gaze = describe(keypoints, camera, attitude)
    features[:, -4] *= np.exp(rng.normal(0, 0.2))  # An unknown lens leaves the distance in doubt.
    # A sideways picture is only asked which way is up.
    turn = {"turn": np.tile(np.eye(4)[turns], (FRAMES, 1)), "posed": np.full(FRAMES, 0.15 if turns else 1)}
    return {"features": features} | targets(shot, gaze) | turn


def targets(shot: Shot, gaze: Gaze) -> dict[str, Floats]:
    frames = np.arange(FRAMES)
    to_gaze = (gaze.axes @ shot.camera.pose_at(frames)[0]).swapaxes(1, 2)
    hips = shot.markers[:, _HIPS].mean(1, keepdims=True)
    contacts = gaussian_filter1d(shot.markers[:, CONTACT_MARKERS], 0.8, axis=0, mode="nearest")
    speed = np.linalg.norm(np.gradient(contacts, axis=0), axis=-1) * RATE
    return {
        "flat": gaze.flatten(shot.camera.to_local(shot.markers, frames)).clip(-2.5, 2.5),
        "points": (shot.markers - hips) @ to_gaze,
        "up": to_gaze[:, 2],
        "velocity": (np.gradient(hips, axis=0) @ to_gaze)[:, 0] * RATE,
        "still": expit((0.09 - speed) / 0.02),
        "grounded": expit((0.022 - (contacts[..., 2] - CONTACT_HEIGHTS)) / 0.005),
        "shape": np.tile(shot.shape, (FRAMES, 1)),
        "natural": np.full(FRAMES, shot.obeys_gravity),
    }
