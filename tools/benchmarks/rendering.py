"""The benchmark's renderer, with other builds of its avatars and with floor work.

An avatar's name may end in `+child` or `+heavy`. A motion in `floor_work` is states of Limber's skeleton: a clip of the
training corpus's ragdoll that training leaves out. A take may have a `shutter`, in seconds.
"""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from limber.addon.capture.formats.bvh import TO_Y_UP
from limber.tracking_core.body.anatomy import BONE_NAMES, PARENTS
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.rotations import to_vector

from .common import Bench

_CMU_NAMES = {"Spine": "LowerBack", "Spine1": "Spine", "Spine2": "Spine1", "Neck": "Neck1"}
# Each bone's scale across, up and forwards in the rest pose; those below it follow.
_BUILDS = {
    "child": {"Hips": (1.1, 1.08, 1.1), "Head": (1.4, 1.4, 1.4), "UpLeg": (1.08, 0.9, 1.08), "Shoulder": (1, 1.1, 1.1)},
    "heavy": {"Hips": (1.4, 1, 1.65), "Spine2": (1.2, 1, 1.35), "Neck": (1.1, 1, 1.1), "Shoulder": (1, 1.35, 1.35)}
    | {"UpLeg": (1.35, 1, 1.35), "Leg": (1.2, 1, 1.2), "Foot": (1, 1, 1), "Hand": (1, 1, 1)},
}


def render(bench: Bench, recipe: Path, folder: Path, takes: Sequence[str]) -> None:
    """It needs what the benchmark's renderer needs."""
    renderer = bench.tool("render")
    plain_avatar, plain_actor = renderer.Avatar, renderer.Actor

    def avatar(path: Path, with_shapes: bool) -> Any:
        name, _, build = path.stem.partition("+")
        own = bench.shared / "bench" / "avatars" / f"{name}.glb"
        loaded = plain_avatar(own if own.exists() else bench.avatars / own.name, with_shapes)
        return _rebuilt(loaded, _BUILDS[build]) if build else loaded

    def actor(body: Any, clip: dict[str, Any], times: np.ndarray, **placing: Any) -> Any:
        if "states" not in clip:
            return plain_actor(body, clip, times, **placing)
        made = plain_actor(body, _as_cmu(clip["states"].astype(float)), times, **placing)
        made.place[..., 2] -= np.median([made.mesh(k)[0][:, 2].min() for k in range(0, len(times), 9)]) + 0.01
        return made

    gl = renderer.moderngl.create_context(standalone=True, backend="egl")
    gl.enable(renderer.moderngl.DEPTH_TEST)
    for name, take in tomllib.loads(recipe.read_text()).items():
        shutter = np.array([-1, 0, 1]) * take.get("shutter", 1 / 120) / 2
        with patch.multiple(renderer, Avatar=avatar, Actor=actor, SHUTTER=shutter):
            if name in takes:
                renderer.render_take(gl, name, take, recipe.parent, Path(), folder / name)


def _rebuilt(avatar: Any, build: dict[str, tuple[float, ...]]) -> Any:
    scales, rest = np.ones((len(avatar.names), 3)), avatar.rest.copy()
    for bone in avatar.order:
        parent = avatar.parent.get(bone) if bone != avatar.order[0] else None
        role = avatar.names[bone].removeprefix("Left").removeprefix("Right")
        scales[bone] = build.get(role, 1 if parent is None else scales[parent])
        if parent is not None:  # Flesh widens more than the skeleton does.
            rest[bone] = rest[parent] + (avatar.rest[bone] - avatar.rest[parent]) * np.minimum(scales[parent], 1.1)
    joints = avatar.joints
    moved = rest[joints] + (avatar.points[:, None] - avatar.rest[joints]) * scales[joints]
    avatar.points, avatar.rest = (avatar.weights[..., None] * moved).sum(1), rest
    avatar.height = float(np.ptp(avatar.points[:, 1]))
    return avatar


def _as_cmu(states: np.ndarray) -> dict[str, Any]:
    skeleton = Skeleton()
    world = skeleton.pose(states).rotations
    local = world[:, PARENTS].swapaxes(-1, -2) @ world
    local[:, 0] = world[:, 0]
    return {
        "names": [_CMU_NAMES.get(name, name) for name in BONE_NAMES],
        "parents": PARENTS,
        "offsets": skeleton.offsets @ TO_Y_UP.T,
        "root": states[:, :3] @ TO_Y_UP.T,
        "rotvec": to_vector(local) @ TO_Y_UP.T,
    }
