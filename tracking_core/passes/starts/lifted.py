"""States read straight off the lifter's answer, with no search."""

from collections.abc import Iterable

import numpy as np

from ...arrays import Floats
from ...body.anatomy import BONE_NAMES, DOF, HUMAN, LIMITS, MARKER_NAMES, PARENTS, SIDES, STATURE
from ...body.articulation import JOINTS, POSITION, ROTATION
from ...body.skeleton import Skeleton
from ...cameras.camera import Camera
from ...learned.lifter import Lifted
from ...rotations import best_rotation, swing, to_vector, unit

# The markers that show each bone's rotation. The bones left out share their neighbours'.
_WITNESSES = {
    "Hips": ("LeftHip", "RightHip", "Back"),
    "Spine2": ("LeftShoulder", "RightShoulder", "Chest", "Neck"),
    "Head": ("Head", "Crown", "Nose"),
}
_LIMB_WITNESSES = {
    "ForeArm": ("Elbow", "ElbowBack", "Wrist"),
    "Hand": ("Wrist", "Index", "Pinky"),
    "Leg": ("Knee", "KneeFront", "Ankle"),
    "Foot": ("Ankle", "Heel", "Ball"),
}
_WITNESSES |= {side + bone: tuple(side + m for m in names) for side in SIDES for bone, names in _LIMB_WITNESSES.items()}
_HINGED = {"Arm": ("ForeArm", "Shoulder", "Elbow"), "UpLeg": ("Leg", "Hip", "Knee")}


def world_markers(lifted: Lifted, camera: Camera, height: float) -> Floats:
    """The lifted markers (T, P, 3) in the world, at the place where they best cover their pixels."""
    frames = np.arange(len(lifted.points))
    rotations, eyes = camera.pose_at(frames)
    offsets = height * lifted.points @ lifted.gaze_rotations(camera, frames)
    rays = unit(camera.rays(lifted.pixels)) @ rotations
    across = (np.eye(3) - rays[..., None] * rays[..., None, :]) / lifted.pixel_sigmas[..., None, None] ** 2
    normal = across.sum(1)
    normal += 1e-9 * np.trace(normal, axis1=1, axis2=2)[:, None, None] * np.eye(3)
    hips = -np.linalg.solve(normal, (across @ offsets[..., None]).sum(1))[..., 0]
    markers: Floats = (eyes + hips)[:, None] + offsets
    return markers


def likely_shape(views: Iterable[Lifted]) -> Floats:
    """The skeleton's shape, as the lifter has it where it is surest, with its height unchanged."""
    shapes, weights = zip(*((v.shape, v.presence / v.point_sigmas.mean((1, 2)) ** 2) for v in views), strict=True)
    shape: Floats = np.average(np.vstack(shapes), 0, np.concatenate(weights))
    return shape - np.log1p(np.expm1(shape) @ STATURE / STATURE.sum()) * (STATURE > 0)


def states_of(markers: Floats) -> Floats:
    """States (T, dof) that roughly give markers (T, P, 3)."""
    rest = dict(zip(MARKER_NAMES, Skeleton().pose(np.zeros((1, DOF))).markers[0], strict=True))
    seen = dict(zip(MARKER_NAMES, markers.swapaxes(0, 1), strict=True))
    turns = {}
    for bone, names in _WITNESSES.items():
        before, after = (np.stack([points[name] for name in names], -2) for points in (rest, seen))
        turns[bone] = best_rotation(before - before.mean(0), after - after.mean(1, keepdims=True))
    for side in SIDES:
        turns[side + "Shoulder"], turns[side + "ToeBase"] = turns["Spine2"], turns[side + "Foot"]
        for bone, (lower, start, end) in _HINGED.items():
            straight = turns[side + lower] @ (rest[side + end] - rest[side + start])
            turns[side + bone] = swing(straight, seen[side + end] - seen[side + start]) @ turns[side + lower]
    turns |= {"Spine": turns["Hips"], "Spine1": turns["Hips"], "Neck": turns["Spine2"]}
    world = np.stack([turns[bone] for bone in BONE_NAMES], 1)
    vectors = to_vector(world[:, np.maximum(PARENTS, 0)].swapaxes(-1, -2) @ world)
    for chain in (("Spine", "Spine1", "Spine2"), ("Neck", "Head")):
        bones = [BONE_NAMES.index(bone) for bone in chain]
        vectors[:, bones] = vectors[:, bones[-1:]] / len(bones)
    states = np.empty((len(markers), DOF))
    states[:, POSITION], states[:, ROTATION] = (seen["LeftHip"] + seen["RightHip"]) / 2, to_vector(world[:, 0])
    states[:, JOINTS] = np.clip(HUMAN.angles_of(vectors), *LIMITS)
    return states
