"""Recognising a humanoid that stands upright, from where its bones are."""

from collections.abc import Callable
from itertools import combinations, pairwise, takewhile

import numpy as np

from ....tracking_core.body.anatomy import SIDES
from ....tracking_core.clips.pose import ARM, LEG, UP
from ..rig import Rig
from .by_names import is_twist_bone
from .roles import BoneMap

Path = list[str]  # of bones, each the parent of the next


def recognise_shape(rig: Rig) -> BoneMap:
    """The bones of the hips, limbs, neck and head; empty if the armature does not have two arms and two legs."""
    names = [bone.name for bone in rig.object.data.bones if bone.use_deform] or list(rig.rest)
    if len(names) < 13:
        return {}
    shape = _Shape(rig, names)
    if not (legs := shape.legs()) or not (arms := shape.arms(legs)):
        return {}
    first_is_left = (np.cross(UP, shape.forward(legs)) @ shape.across > 0) != rig.is_mirrored
    found: BoneMap = {}
    for side, arm, leg in zip(SIDES if first_is_left else SIDES[::-1], arms, legs, strict=True):
        found |= dict(zip((side + part for part in (*ARM, *LEG)), (*arm, *leg), strict=True))

    # 3ds Max hangs the legs on the lowest spine bone and the arms on the neck, so these two go by height as well.
    to_hips, to_chest = (rig.shared_path(*(limb[0] for limb in pair)) for pair in (legs, arms))
    level, margin = rig.head(legs[0][0])[2], shape.margin
    found["Hips"] = min(reversed(to_hips[-2:]), key=lambda name: abs(rig.head(name)[2] - level) // (3 * margin))
    arms_on_neck = rig.head(to_chest[-1])[2] > rig.head(arms[0][0])[2] + margin
    return found | shape.neck_and_head(to_chest, arms_on_neck)


class _Shape:
    def __init__(self, rig: Rig, names: list[str]) -> None:
        self._rig, self._names = rig, names
        heads = np.array([rig.head(name) for name in names])
        self.across, self._floor, self._height = _mirror_axis(heads), heads[:, 2].min(), np.ptp(heads[:, 2])
        self._middle = np.median(heads @ self.across)
        self.margin = 0.015 * self._height  # Bones closer than this are in the same place.
        self._paths = {name: [*reversed(rig.ancestors(name)), name] for name in names}

    def legs(self) -> list[Path]:
        """Thigh, shin and foot on each side. Coats end above the feet, and hair starts above the hips."""

        def is_leg(chain: Path) -> bool:
            heights = (self._heads(chain)[:, 2] - self._floor) / self._height
            return bool(heights[-1] < 0.2 and heights.max() < 0.8 and np.ptp(heights) > 0.15)

        def rank(chain: Path) -> tuple[float, float]:
            return -((self._heads(chain)[:, 2].min() - self._floor) // (3 * self.margin)), self._length(chain)

        chains = [max(filter(is_leg, half), key=rank, default=[]) for half in self._branches()]
        legs = [self._joints(chain, self._leg_cost) for chain in chains if chain]
        return legs if len(legs) == 2 and self._rig.shared_path(legs[0][0], legs[1][0]) else []

    def arms(self, legs: list[Path]) -> list[Path]:
        """Upper arm, forearm and hand on each side. Of the long chains over the waist, hair starts higher."""
        leg, hips = self._length(legs[0]), self._rig.head(legs[0][0])[2]
        arms = []
        for half in self._branches():
            starts = {tuple(chain): self._rig.head(chain[0])[2] for chain in half if self._length(chain) > 0.35 * leg}
            starts = {chain: start for chain, start in starts.items() if start > hips + 0.25 * leg}
            if not starts:
                return []
            lowest = min(starts.values())
            chains = [list(chain) for chain, start in starts.items() if start < lowest + 0.15 * leg]
            chain = max(chains, key=lambda chain: (abs(self._aside(chain[-1])) // self.margin, self._length(chain)))
            arms.append(self._joints(chain, lambda chain, joints: self._arm_cost(chain, joints, leg)))
        return arms if self._rig.shared_path(arms[0][0], arms[1][0]) else []

    def forward(self, legs: list[Path]) -> np.ndarray:
        """The way the feet point, from the bones on them or else their own tails."""
        forward = np.zeros(3)
        for *_, foot in legs:
            bone = self._rig.object.data.bones[foot]
            tips = [self._rig.head(child.name) for child in bone.children_recursive]
            offsets = (tips or [self._rig.tail(foot)]) - self._rig.head(foot)
            forward += max(offsets, key=lambda offset: np.linalg.norm(offset[:2]))
        forward -= (forward @ self.across) * self.across + forward[2] * UP
        return forward if np.linalg.norm(forward) > 0.01 * self._length(legs[0]) else np.array([0.0, -1.0, 0.0])

    def neck_and_head(self, to_chest: Path, arms_on_neck: bool) -> BoneMap:
        """The head is where the face's bones branch off, or else a neck's usual length up."""
        rig, bones = self._rig, self._rig.object.data.bones
        middle = [path for path in self._paths.values() if to_chest[-1] in path and self._on_the_middle(path)]
        path = max(middle, key=lambda path: rig.head(path[-1])[2], default=[])[len(to_chest) - arms_on_neck :]
        if len(path) < 2:
            return {"Head": path[0]} if path else {}
        faces = [name for name in path[1:] if len(bones[name].children) > 1]
        usual = min(path[1:], key=lambda name: _unlike(self._length([path[0], name]), 0.06 * self._height, 1))
        head = next(name for name in path[1:] if self._length([name, [*faces, usual][0]]) < self.margin / 2)
        return {"Neck": path[0], "Head": head}

    def _on_the_middle(self, path: Path) -> bool:
        return abs(self._aside(path[-1])) <= self.margin

    def _branches(self) -> list[list[Path]]:
        """For each side, the chains of three bones or more that leave the middle of the body."""
        halves = []
        for sign in (1, -1):
            aside = {name for name in self._rig.rest if sign * self._aside(name) > self.margin}
            chains = [list(takewhile(aside.__contains__, reversed(path)))[::-1] for path in self._paths.values()]
            halves.append([chain for chain in chains if len(chain) >= 3])
        return halves

    def _joints(self, chain: Path, cost: Callable[[Path, tuple[int, ...]], float]) -> Path:
        """The three bones of a chain that are most like a limb's. Those between are its twist bones."""

        def total(joints: tuple[int, ...]) -> float:
            spans = [chain[first : last + 1] for first, last in pairwise(joints)]
            detours = sum(_unlike(self._length(span), self._length([span[0], span[-1]]), 0.02) for span in spans)
            twisters = sum(is_twist_bone(chain[index]) for index in joints)
            return cost(chain, joints) + detours + 5 * twisters + 0.7 * (joints[2] - joints[0])

        joints = min(combinations(range(min(len(chain), 10)), 3), key=total)
        return [chain[index] for index in joints]

    def _leg_cost(self, chain: Path, joints: tuple[int, ...]) -> float:
        heads = self._heads(chain)
        thigh, shin = np.linalg.norm(np.diff(heads[list(joints)], axis=0), axis=1)
        top, sole = heads[:, 2].max(), min(heads[:, 2].min(), self._rig.tail(chain[-1])[2])
        hip, ankle = (heads[[joints[0], joints[2]], 2] - sole) / (top - sole)
        return _unlike(shin, thigh, 0.25) + ((1 - hip) / 0.08) ** 2 + ((ankle - 0.08) / 0.08) ** 2

    def _arm_cost(self, chain: Path, joints: tuple[int, ...], leg: float) -> float:
        upper, lower = np.linalg.norm(np.diff(self._heads(chain)[list(joints)], axis=0), axis=1)
        cost = _unlike(lower, 0.9 * upper, 0.2) + _unlike(upper + lower, 0.62 * leg, 0.3)
        cost += _unlike(abs(self._aside(chain[joints[0]])), 0.21 * leg, 0.4)
        cost += (self._length(chain[joints[2] :]) / (0.25 * (upper + lower + 1e-9))) ** 2 / 2
        palm = [name for name in chain[joints[2] :] if self._length([name, chain[joints[2]]]) < 0.06 * leg]
        has_fingers = any(len(self._rig.object.data.bones[name].children) > 1 for name in palm)
        return float(cost - 3 * has_fingers)

    def _heads(self, chain: Path) -> np.ndarray:
        return np.array([self._rig.head(name) for name in chain])

    def _length(self, chain: Path) -> float:
        return float(np.linalg.norm(np.diff(self._heads(chain), axis=0), axis=1).sum())

    def _aside(self, name: str) -> float:
        return float(self._rig.head(name) @ self.across - self._middle)


def _unlike(length: float, usual: float, sigma: float) -> float:
    return float((np.log((length + 1e-9) / (usual + 1e-9)) / sigma) ** 2 + 1e3 * (length < 1e-6))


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
