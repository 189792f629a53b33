"""Floor work, which motion capture is short of: a ragdoll in MuJoCo that falls, kneels, crawls, sits, lies and rolls.

Springs pull its joints from one pose to the next, and a hand turns its hips. Gravity and the floor do the rest.
"""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from ...tracking_core.arrays import Bools, Floats
from ...tracking_core.body.anatomy import ANGLE_NAMES, BONE_NAMES, HUMAN, LIMITS, PARENTS, angle_indices, both_sides
from ...tracking_core.body.articulation import JOINTS, POSITION, ROTATION
from ...tracking_core.body.skeleton import DEFAULT_HEIGHT, Skeleton
from ...tracking_core.learned.features import RATE
from ...tracking_core.rotations import compose, to_matrix, to_vector

_SKELETON = Skeleton()
_STEPS = 10  # of the simulation, in a frame
# For each bone: its radius in body heights, and the stiffness of its joint in newton metres a radian.
_BUILD = {
    "Hips": (0.055, 0),
    "Spine": (0.055, 700),
    "Spine1": (0.055, 700),
    "Spine2": (0.055, 700),
    "Neck": (0.025, 60),
}
_BUILD |= {
    "Head": (0.05, 60),
    "Shoulder": (0.03, 600),
    "Arm": (0.024, 130),
    "ForeArm": (0.019, 110),
    "Hand": (0.014, 8),
}
_BUILD |= {"UpLeg": (0.036, 450), "Leg": (0.027, 450), "Foot": (0.018, 60), "ToeBase": (0.012, 5)}
_HINGED = {"ForeArm": "ElbowBend", "Leg": "KneeBend"}


class Key(NamedTuple):
    """A pose on the floor, in degrees."""

    pitch: float  # of the hips, forwards
    angles: dict[str, float]  # of both sides, where they are not those of some everyday pose
    after: str  # the keys that may follow
    roll: float = 0  # about the body's length


_DOWN = {"ArmRaise": -15, "ArmForward": 85, "ElbowBend": 5, "WristBend": -65, "ArmTwist": 0}
_PRESSING = {"ArmRaise": -40, "ArmForward": 0, "ElbowBend": 105}
_STRAIGHT = {"HipBend": 4, "KneeBend": 6, "AnklePoint": 25, "LumbarBend": 0, "ChestBend": 0}
_KEYS = {
    "kneel": Key(5, {"HipBend": 5, "KneeBend": 95, "AnklePoint": 50}, "heels fours fours"),
    "heels": Key(0, {"HipBend": 65, "KneeBend": 152, "AnklePoint": 60}, "kneel fours curled"),
    "fours": Key(82, {"HipBend": 85, "KneeBend": 92, "AnklePoint": 45, **_DOWN}, "fours plank prone heels pike"),
    "pike": Key(125, {"HipBend": 85, "KneeBend": 10, **_DOWN, "ArmRaise": 75, "ArmForward": 40}, "fours plank"),
    "plank": Key(72, {**_STRAIGHT, "AnklePoint": -5, **_DOWN}, "low low fours pike"),
    "low": Key(84, {**_STRAIGHT, "AnklePoint": -5, **_DOWN, **_PRESSING}, "plank plank prone"),
    "prone": Key(90, {**_STRAIGHT, "AnklePoint": 50, "ArmForward": 10}, "prone prone side low fours"),
    "side": Key(90, {"HipBend": 25, "KneeBend": 35, "ArmForward": 55}, "side curled supine prone", 90),
    "curled": Key(90, {"HipBend": 75, "KneeBend": 100, "LumbarBend": 25, "ArmForward": 65}, "side supine", 90),
    "supine": Key(-90, _STRAIGHT, "supine supine knees side sit legs"),
    "knees": Key(-90, {"HipBend": 50, "KneeBend": 105, "AnklePoint": 30}, "supine crunch legs knees sit"),
    "legs": Key(-95, {"HipBend": 70, "KneeBend": 35}, "supine knees legs"),
    "crunch": Key(-50, {"HipBend": 85, "KneeBend": 100, "AnklePoint": 30, "LumbarBend": 35}, "knees sit"),
    "sit": Key(-25, {"HipBend": 72, "KneeBend": 15, "HipSpread": 15, "LumbarBend": 30}, "sit crunch crossed supine"),
    "crossed": Key(-15, {"HipBend": 85, "HipSpread": 45, "HipTwist": 55, "KneeBend": 135}, "sit crossed"),
}  # fmt: skip
_FROM_STANDING = ("kneel", "fours", "crunch", "sit", "supine", "prone", "side", "pike")


def _kind(bone: str) -> str:
    return bone.removeprefix("Left").removeprefix("Right")


def _model() -> mujoco.MjModel:
    spec, bodies = mujoco.MjSpec(), []
    spec.compiler.degree = False
    spec.option.timestep, spec.option.integrator = 1 / RATE / _STEPS, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[9, 9, 1], friction=[0.7, 0.005, 0.0001])
    for index, (name, parent) in enumerate(zip(BONE_NAMES, PARENTS, strict=True)):
        body = (bodies[parent] if index else spec.worldbody).add_body(name=name, pos=_SKELETON.offsets[index])
        bodies.append(body)
        radius, stiffness = _BUILD[_kind(name)]
        spring = {"stiffness": stiffness, "damping": stiffness / 12, "armature": 0.02}
        if not index:
            body.add_freejoint()
        elif angle := _HINGED.get(_kind(name)):
            column = ANGLE_NAMES.index(name.removesuffix(_kind(name)) + angle)
            body.add_joint(axis=HUMAN.axes[column, index], range=LIMITS[:, column], **spring)
        else:
            body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL, **spring)
        ends = np.array([[0, 0, 0], _SKELETON.rest_tails[index] - _SKELETON.rest_heads[index]])
        if parent < 0 or name.startswith("Spine"):  # The trunk is wider than it is deep.
            ends = ends.mean(0) * [0, 0, 0.5] + DEFAULT_HEIGHT * np.array([[-0.04, -0.005, 0], [0.04, -0.005, 0]])
        elif _kind(name) == "Foot":
            ends[0] = DEFAULT_HEIGHT * np.array([0, 0.015, -0.032])
        elif name == "Head":
            ends = np.outer([0.3, 0.5], ends[1])
        # Limbs meet the floor, the trunk and one another; what overlaps at rest meets only those.
        limb = _kind(name) in ("ForeArm", "Hand", "Leg", "Foot")
        shape = {"fromto": ends.ravel(), "size": [radius * DEFAULT_HEIGHT, 0, 0], "density": 1000}
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, contype=int(limb), conaffinity=1, **shape)
    return spec.compile()


class Ragdoll:
    def __init__(self, clips: list[Floats]) -> None:
        """`clips` of states (T, dof) lend their everyday poses."""
        self._model, self._clips = _model(), clips
        self._bodies = np.array([self._model.body(name).id for name in BONE_NAMES])  # MuJoCo has them depth first.
        self._stiffness = self._model.jnt_stiffness.copy()

    def perform(self, frames: int, rng: np.random.Generator) -> Floats:
        """States (frames, dof) of the default skeleton, which begin on its feet."""
        model, data, states = self._model, mujoco.MjData(self._model), []
        targets, limp = self._targets(frames, rng)
        data.qpos = self._positions(targets[0])
        for target, is_limp in zip(targets, limp, strict=True):
            model.qpos_spring = self._positions(target)
            model.jnt_stiffness = self._stiffness * (0.12 if is_limp else 1)
            for _ in range(_STEPS):
                hips = data.xmat[1].reshape(3, 3) if data.time else to_matrix(target[ROTATION])
                miss = Rotation.from_matrix(to_matrix(target[ROTATION]) @ hips.T).as_rotvec() * [1, 1, 0.2]
                data.xfrc_applied[1, 3:] = 0 if is_limp else np.clip(500 * miss, -220, 220) - 25 * hips @ data.qvel[3:6]
                mujoco.mj_step(model, data)
            world = data.xmat[self._bodies].reshape(-1, 3, 3)
            vectors = to_vector(world[PARENTS].swapaxes(1, 2) @ world)
            states.append(np.concatenate([data.qpos[:3], to_vector(world[0]), HUMAN.angles_of(vectors[None])[0]]))
        result = np.array(states)
        result[:, JOINTS] = np.clip(result[:, JOINTS], *LIMITS)
        return result

    def _targets(self, frames: int, rng: np.random.Generator) -> tuple[Floats, Bools]:
        """The states (frames, dof) that it is pulled to, and when (frames,) it just falls."""
        start = self._everyday(1, rng)[0]
        heading, name, targets = rng.uniform(0, 2 * np.pi), rng.choice(_FROM_STANDING), [start]
        start[ROTATION] = compose(np.array([0, 0, heading]), rng.normal(0, 0.08, 3))
        start[2] -= _SKELETON.pose(start[None]).markers[0, :, 2].min()
        limp = np.arange(frames) < (rng.uniform(20, 60) if rng.random() < 0.4 else 0)
        while len(targets) < frames:
            key, moving, resting = _KEYS[name], int(rng.uniform(14, 45)), int(rng.exponential(25))
            pose = self._everyday(moving + resting, rng)
            for angle, degrees in key.angles.items():
                columns = angle_indices(*([angle] if angle in ANGLE_NAMES else both_sides(angle)))
                own = rng.normal(0, 7) + rng.normal(0, rng.exponential(8), len(columns))
                pose[:, columns] = np.radians(degrees + own)
            turns = np.array([heading, np.radians(key.pitch), np.radians(key.roll) * rng.choice([-1, 1])])
            pose[:, ROTATION] = Rotation.from_euler("ZXZ", turns + rng.normal(0, 0.08, 3)).as_rotvec()
            share = np.sin(np.pi / 2 * np.minimum(np.arange(1, len(pose) + 1) / moving, 1))[:, None] ** 2
            origin = np.tile(targets[-1], (len(pose), 1))
            targets += list(_SKELETON.step(origin, share * _SKELETON.difference(pose, origin)))
            name = rng.choice(key.after.split())
            if key.pitch * _KEYS[name].pitch < -80 * 80:  # It rolls over, and does not flip end over end.
                heading += np.pi
        result = np.array(targets[:frames])
        result[:, JOINTS] = np.clip(result[:, JOINTS], *LIMITS)
        return result, limp

    def _everyday(self, count: int, rng: np.random.Generator) -> Floats:
        clip = self._clips[rng.integers(len(self._clips))]
        frames = rng.integers(len(clip)) + np.arange(count) * rng.choice([0, 0.5, 1])
        return clip[np.minimum(frames.astype(int), len(clip) - 1)].copy()

    def _positions(self, state: Floats) -> Floats:
        """MuJoCo's coordinates of a state (dof,)."""
        vectors = HUMAN.local_vectors(state[None])[0]
        quaternions = Rotation.from_rotvec(vectors).as_quat(scalar_first=True)
        hinges = np.einsum("ja,ja->j", vectors, self._model.jnt_axis[self._bodies - 1])
        joints = [[hinges[k]] if _kind(name) in _HINGED else quaternions[k] for k, name in enumerate(BONE_NAMES)]
        return np.concatenate([state[POSITION], *(joints[bone] for bone in self._bodies.argsort())])
