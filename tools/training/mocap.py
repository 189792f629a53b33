"""Reading motion on other skeletons: CMU's clips, Daz's BVH files and Mesh2Motion's glTF animations."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pygltflib import GLTF2
from scipy.spatial.transform import Rotation, Slerp

from ...addon.capture.formats.bvh import TO_Y_UP
from ...tracking_core.arrays import Floats
from ...tracking_core.body.anatomy import SIDES
from ...tracking_core.learned.features import RATE
from ...tracking_core.rotations import to_matrix

_PARTS = "Hips Spine Spine1 Spine2 Neck Head Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase"
# Each skeleton's names for those; the side goes at the braces.
_CMU = "Hips LowerBack Spine Spine1 Neck1 Head {side}Shoulder {side}Arm {side}ForeArm {side}Hand {side}UpLeg {side}Leg "
_CMU += "{side}Foot {side}ToeBase"
_DAZ = "hip abdomen abdomen chest neck head {s}Collar {s}Shldr {s}ForeArm {s}Hand {s}Thigh {s}Shin {s}Foot {s}FootEnd"
_RIGIFY = "hips spine.001 spine.002 spine.003 neck head shoulder.{S} upper_arm.{S} forearm.{S} hand.{S} thigh.{S} "
_RIGIFY += "shin.{S} foot.{S} toe.{S}"
_UNREAL = "pelvis spine_01 spine_02 spine_03 neck_01 head clavicle_{s} upperarm_{s} lowerarm_{s} hand_{s} thigh_{s} "
_UNREAL += "calf_{s} foot_{s} ball_{s}"
_UNEARTHLY = ("Pose", "Swim", "Flying", "Levitate")


@dataclass(frozen=True)
class Mocap:
    """T frames at `RATE`, Z up, by our bones' names."""

    turns: dict[str, Floats]  # (T, 3, 3): from the rest pose, in the world
    places: dict[str, Floats]  # (T, 3)
    stands: bool = True  # If not, its floor is at Z = 0 already.

    @classmethod
    def named(cls, scheme: str, turns: dict[str, Floats], places: dict[str, Floats], stands: bool = True) -> "Mocap":
        names = {
            (side if "{" in name else "") + part: name.format(side=side, S=side[0], s=side[0].lower())
            for part, name in zip(_PARTS.split(), scheme.split(), strict=True)
            for side in SIDES
        }
        turns = {ours: turns[name.removesuffix("End")] for ours, name in names.items()}
        return cls(turns, {ours: places[name] for ours, name in names.items()}, stands)

    def rest(self, bone: str, child: str) -> Floats:
        """The way (3,) from a bone's head to its child's, at rest."""
        return (self.places[child][0] - self.places[bone][0]) @ self.turns[bone][0]


def read_cmu(path: Path) -> Mocap:
    clip = dict(np.load(path))
    rotations = to_matrix(clip["rotvec"].astype(float) @ TO_Y_UP).swapaxes(0, 1).copy()
    offsets, positions = clip["offsets"] @ TO_Y_UP, [clip["root"] @ TO_Y_UP]
    for joint, parent in enumerate(clip["parents"][1:], 1):
        rotations[joint] = rotations[parent] @ rotations[joint]
        positions.append(positions[parent] + rotations[parent] @ offsets[joint])
    return Mocap.named(_CMU, *(dict(zip(clip["names"], each, strict=True)) for each in (rotations, positions)))


def read_daz(path: Path) -> Mocap:
    from score import read_bones  # the benchmark's

    times, places, turns = read_bones(path)
    rows = slice(4, None, round(1 / RATE / times[1]))  # They begin with a T-pose.
    turns = {name: each[rows] @ TO_Y_UP for name, each in turns.items()}
    return Mocap.named(_DAZ, turns, {name: each[rows] for name, each in places.items()})


def read_gltf(path: Path) -> Iterator[tuple[str, Mocap]]:
    """Each animation that could be performed. One that is too short is repeated if it loops, or else held."""
    gltf = GLTF2().load(str(path))
    blob, names = gltf.binary_blob(), [node.name.removeprefix("DEF-") for node in gltf.nodes]
    parents = {child: index for index, node in enumerate(gltf.nodes) for child in node.children}

    def read(index: int) -> Floats:
        accessor = gltf.accessors[index]
        start = gltf.bufferViews[accessor.bufferView].byteOffset + accessor.byteOffset
        return np.ndarray((accessor.count, {"SCALAR": 1, "VEC3": 3, "VEC4": 4}[accessor.type]), "f4", blob, start)

    def world(node: int, curves: dict[tuple[int, str], tuple[Floats, Floats]], times: Floats) -> tuple[Floats, Floats]:
        turn = Rotation.from_quat([gltf.nodes[node].rotation or [0, 0, 0, 1]] * len(times))
        place = np.tile(gltf.nodes[node].translation or [0.0, 0, 0], (len(times), 1))
        if (curve := curves.get((node, "rotation"))) and len(curve[0]) > 1:
            turn = Slerp(curve[0], Rotation.from_quat(curve[1]))(times.clip(curve[0][0], curve[0][-1]))
        if curve := curves.get((node, "translation")):
            place = np.column_stack([np.interp(times, curve[0], axis) for axis in curve[1].T])
        above, origin = world(parents[node], curves, times) if node in parents else (TO_Y_UP.T, 0)
        return above @ turn.as_matrix(), origin + (above @ place[..., None])[..., 0]

    scheme = _UNREAL if "pelvis" in names else _RIGIFY
    rests = [world(node, {}, np.zeros(1))[0][0] for node in range(len(names))]
    for animation in gltf.animations:
        samplers = {
            (each.target.node, each.target.path): animation.samplers[each.sampler] for each in animation.channels
        }
        curves = {key: (read(each.input)[:, 0].astype(float), read(each.output)) for key, each in samplers.items()}
        seconds = max(times[-1] for times, _ in curves.values())
        if seconds < 0.5 or any(word in animation.name for word in _UNEARTHLY):
            continue
        times = np.arange(0, max(seconds, 3), 1 / RATE)
        ends = world(names.index(scheme.split()[0]), curves, np.array([0, seconds]))[1]
        times = times % seconds if np.linalg.norm(ends[1] - ends[0]) < 0.01 else times
        posed = [world(node, curves, times) for node in range(len(names))]
        turns = {name: turn @ rest.T for name, (turn, _), rest in zip(names, posed, rests, strict=True)}
        yield (
            animation.name,
            Mocap.named(scheme, turns, {n: each[1] for n, each in zip(names, posed, strict=True)}, False),
        )
