"""Recognising a humanoid that stands upright, from where its bones are."""

import numpy as np

from ....tracking_core.body.anatomy import SIDES
from ..rig import Rig
from .by_names import is_twist_bone
from .roles import ARM, LEG, BoneMap

_UP = np.array([0.0, 0.0, 1.0])


def recognise_shape(rig: Rig) -> BoneMap:
    """The bones of the hips, limbs, neck and head; empty if the armature does not have two arms and two legs."""
    bones = rig.object.data.bones
    names = [bone.name for bone in bones if bone.use_deform] or list(rig.rest)
    if len(names) < 13:
        return {}
    heads = np.array([rig.head(name) for name in names])
    across = _mirror_axis(heads)
    margin = 0.015 * np.ptp(heads[:, 2])  # Bones closer than this are in the same place.
    sideways = dict(zip(names, (heads - heads.mean(axis=0)) @ across, strict=True))
    paths = {name: _path_to(rig, name) for name in names}
    halves = [[path for name, path in paths.items() if sign * sideways[name] > margin] for sign in (1, -1)]

    # The legs are the longest chains that end near the floor, and the arms the other chains that reach furthest out.
    low = heads[:, 2].min() + 10 * margin
    to_feet = [[path for path in half if rig.head(path[-1])[2] < low] for half in halves]
    to_hips, legs = _fork(*(max(half, key=lambda path: _segments(rig, path).sum(), default=[]) for half in to_feet))
    if not to_hips or min(map(len, legs)) < 3:
        return {}
    others = [[path for path in half if leg[0] not in path] for half, leg in zip(halves, legs, strict=True)]
    to_chest, arms = _fork(*(max(half, key=lambda path: abs(sideways.get(path[-1], 0)), default=[]) for half in others))
    if not to_chest or min(map(len, arms)) < 3:
        return {}

    first_is_left = (np.cross(_UP, _forward(rig, legs, across)) @ across > 0) != rig.is_mirrored
    found: BoneMap = {}
    for side, arm, leg in zip(SIDES if first_is_left else SIDES[::-1], arms, legs, strict=True):
        found |= _limb(rig, arm, side, ("Shoulder", *ARM, None)) | _limb(rig, leg, side, (None, *LEG, "ToeBase"))

    # 3ds Max hangs the legs on the lowest spine bone and the arms on the neck, so these two go by height as well.
    level = rig.head(found["LeftUpLeg"])[2]
    found["Hips"] = min(reversed(to_hips[-2:]), key=lambda name: abs(rig.head(name)[2] - level) // (3 * margin))
    middle = [path for name, path in paths.items() if abs(sideways[name]) <= margin and to_chest[-1] in path]
    to_top = max(middle, key=lambda path: rig.head(path[-1])[2], default=[])
    arms_on_neck = rig.head(to_chest[-1])[2] > rig.head(found["LeftArm"])[2] + margin
    return found | _neck_and_head(rig, to_top[len(to_chest) - int(arms_on_neck) :], margin)


def _path_to(rig: Rig, tip: str) -> list[str]:
    return [name for name in [*reversed(rig.ancestors(tip)), tip] if not is_twist_bone(name)]


def _limb(rig: Rig, path: list[str], side: str, parts: tuple[str | None, ...]) -> BoneMap:
    """Bones along `path` for `parts`, of which the second is the upper arm or thigh."""
    numbered = enumerate(parts, _limb_start(rig, path) - 1)
    return {side + part: path[index] for index, part in numbered if part and 0 <= index < len(path)}


def _neck_and_head(rig: Rig, path: list[str], margin: float) -> BoneMap:
    """From the bones above the chest. The head is where the face's bones branch off, or else the second."""
    if len(path) < 2:
        return {"Head": path[0]} if path else {}
    bones = rig.object.data.bones
    face = rig.head(next((name for name in path[1:] if len(bones[name].children) > 1), path[1]))
    return {"Neck": path[0], "Head": next(name for name in path[1:] if np.linalg.norm(rig.head(name) - face) < margin)}


def _mirror_axis(heads: np.ndarray) -> np.ndarray:
    """The level direction from one side of the body to the other: the one that mirrors most bones onto others."""
    centred = heads - heads.mean(axis=0)
    axes = np.pad(np.linalg.svd(centred[:, :2], full_matrices=False)[2], ((0, 0), (0, 1)))
    tolerance = 0.02 * np.ptp(heads[:, 2])

    def pairs(axis: np.ndarray) -> int:
        offsets = centred @ axis
        mirrored = centred - 2 * np.outer(offsets, axis)
        gaps = np.linalg.norm(mirrored[:, None] - centred, axis=2).min(axis=1)
        return int(np.sum((gaps < tolerance) & (np.abs(offsets) > tolerance)))

    return max(axes, key=pairs)


def _fork(first: list[str], second: list[str]) -> tuple[list[str], list[list[str]]]:
    """Two paths down the hierarchy, as what they share and what each has beyond that."""
    shared = [name for name in first if name in second]
    return shared, [first[len(shared) :], second[len(shared) :]]


def _segments(rig: Rig, path: list[str]) -> np.ndarray:
    return np.linalg.norm(np.diff(np.reshape([rig.head(name) for name in path], (-1, 3)), axis=0), axis=1)


def _limb_start(rig: Rig, path: list[str]) -> int:
    """Where in a path the upper arm or thigh is: at the start of the two longest segments in a row."""
    lengths = _segments(rig, path)
    return int(np.argmax(lengths[:-1] * lengths[1:]))


def _forward(rig: Rig, legs: list[list[str]], across: np.ndarray) -> np.ndarray:
    """The way the feet point, from their toe bones or else their own tails."""
    forward = np.zeros(3)
    for leg in legs:
        foot = leg[_limb_start(rig, leg) + 2]
        tail = rig.rest[foot] @ [0, rig.object.data.bones[foot].length, 0, 1]
        forward += (tail[:3] if foot == leg[-1] else rig.head(leg[-1])) - rig.head(foot)
    forward -= (forward @ across) * across + forward[2] * _UP
    return forward if np.linalg.norm(forward) > 0.01 * _segments(rig, legs[0]).sum() else np.array([0.0, -1.0, 0.0])
