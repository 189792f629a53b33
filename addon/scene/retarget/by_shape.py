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
    offsets = (heads - heads.mean(axis=0)) @ across
    margin = 0.015 * np.ptp(heads[:, 2])
    halves = [[name for name, offset in zip(names, offsets, strict=True) if sign * offset > margin] for sign in (1, -1)]
    if not all(halves):
        return {}

    def path_to(tip: str) -> list[str]:
        return [name for name in [*reversed(rig.ancestors(tip)), tip] if not is_twist_bone(name)]

    def length(path: list[str]) -> float:
        return float(_segments(rig, path).sum())

    # The legs are the longest chains that end near the floor, and the arms the longest that leave the trunk elsewhere.
    low = heads[:, 2].min() + 0.15 * np.ptp(heads[:, 2])
    feet = [[path_to(name) for name in half if rig.head(name)[2] < low] for half in halves]
    if not all(feet):
        return {}
    to_hips, legs = _fork(*(max(paths, key=length) for paths in feet))
    if not to_hips or min(map(len, legs)) < 3:
        return {}
    others = [
        [path_to(name) for name in half if leg[0] not in path_to(name)] for half, leg in zip(halves, legs, strict=True)
    ]
    if not all(others):
        return {}
    to_chest, arms = _fork(
        *(max(paths, key=lambda path: abs((rig.head(path[-1]) - rig.head(path[0])) @ across)) for paths in others)
    )
    if not to_chest or min(map(len, arms)) < 3:
        return {}

    # 3ds Max hangs the legs on the lowest spine bone and the arms on the neck, so go by height too.
    level = rig.head(legs[0][_limb_start(rig, legs[0])])[2]
    found = {"Hips": min(reversed(to_hips[-2:]), key=lambda name: abs(rig.head(name)[2] - level) // (3 * margin))}
    if np.cross(_UP, _forward(rig, legs, across)) @ across * (-1 if rig.is_mirrored else 1) < 0:
        legs.reverse()
        arms.reverse()
    for side, arm, leg in zip(SIDES, arms, legs, strict=True):
        for path, parts in ((arm, ("Shoulder", *ARM, None)), (leg, (None, *LEG, "ToeBase"))):
            for index, part in enumerate(parts, _limb_start(rig, path) - 1):
                if part and 0 <= index < len(path):
                    found[side + part] = path[index]
    middle = [name for name, offset in zip(names, offsets, strict=True) if abs(offset) <= margin]
    above = [path_to(name)[len(to_chest) :] for name in middle if to_chest[-1] in rig.ancestors(name)]
    neck = max(filter(None, above), key=lambda path: rig.head(path[-1])[2], default=[])
    if rig.head(to_chest[-1])[2] > rig.head(found["LeftArm"])[2] + margin:
        neck = [to_chest[-1], *neck]
    if len(neck) > 1:
        found["Neck"] = neck.pop(0)
    # The head carries the face's bones, if there are any.
    if neck:
        face = rig.head(next((name for name in neck if len(bones[name].children) > 1), neck[0]))
        found["Head"] = next(name for name in neck if np.linalg.norm(rig.head(name) - face) < margin)
    return found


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
    return np.linalg.norm(np.diff([rig.head(name) for name in path], axis=0), axis=1)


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
