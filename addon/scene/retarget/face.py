"""Reading and keying a character's face: its shape keys, and its eye and jaw bones or Rigify's face rig."""

import re
from collections.abc import Sequence

import numpy as np

from ....tracking_core.body.arkit import ARKIT_NAMES
from ....tracking_core.body.face import GAZE_REACH
from ....tracking_core.clips.acting import Curves
from ....tracking_core.clips.expressions import arkit_mix, mixed, mixes_for
from ....tracking_core.clips.pose import BoneMotion
from ....tracking_core.rotations import to_matrix
from ..keying import Keys, curves_of
from ..rig import Rig
from ..sequence import heard_strips
from ..shapes import shape_values, shaped_meshes
from .humanoid import Humanoid
from .rigify import is_rigify
from .rigify_face import key_rigify_face

_JAW_OPEN, _JAW_ASIDE = np.radians(20), np.radians(6)
_EYE = r"(^|[\W_])((left|right|l|r)[\W_]*eye|(face)?eye[\W_]*(left|right|l|r))$|[左右]目$|目\.[lr]$"
_JAW = r"jaw(root)?([\W_]x)?$|あご$|顎$"


def face_curves(rig: Rig, frames: np.ndarray) -> Curves:
    """What the rig's animated shape keys with ARKit's names do; empty if it has none."""
    curves: Curves = {}
    for mesh in shaped_meshes(rig):
        owner = mesh.data.shape_keys
        mixes = {name: mix for name in owner.key_blocks.keys()[1:] if (mix := arkit_mix(name))}
        if mixes and owner.animation_data and (curves_of(owner) or heard_strips(owner) or owner.animation_data.drivers):
            values = shape_values(mesh, frames)
            curves |= {shape: values[name].astype(float) for name, mix in mixes.items() for shape in mix}
    return dict.fromkeys(ARKIT_NAMES, np.zeros(len(frames))) | curves if curves else {}


def key_face(
    rig: Rig, humanoid: Humanoid, keys: Keys, curves: Curves, chosen: Sequence[tuple[str, str, float]]
) -> list[str]:
    """Shape keys go in `keys.beside`. Bones do only what no shape key does. Returns warnings."""
    covered, warnings = set[str](), []
    for mesh in shaped_meshes(rig):
        owner = mesh.data.shape_keys
        mixes, own = mixes_for(owner.key_blocks.keys()[1:], chosen), Keys(owner, keys.frames)
        if mixes and not owner.is_editable:
            warnings.append(f"The shape keys of {mesh.name!r} are linked from another file; override its mesh too")
            continue
        driven = {curve.data_path for curve in owner.animation_data.drivers} if owner.animation_data else set()
        for name, mix in mixes.items():
            if owner.key_blocks[name].path_from_id("value") not in driven:
                own.add(owner.key_blocks[name], "value", mixed(mix, curves)[:, None])
                covered |= mix.keys()
        keys.beside += [own] if own.channels else []
    if "Head" in humanoid.bones:
        left = {name: values * (name not in covered) for name, values in curves.items()}
        if any(name.startswith("eyeLook") for name in covered):
            left |= {name: 0 * values for name, values in curves.items() if name.startswith("eyeLook")}
        _key_bones(rig, humanoid, keys, left)
    return warnings


def _key_bones(rig: Rig, humanoid: Humanoid, keys: Keys, curves: Curves) -> None:
    axes, zero = humanoid.to_standard["Head"].T, 0 * curves["jawOpen"]
    up, left = curves["eyeLookUpLeft"] - curves["eyeLookDownLeft"], curves["eyeLookOutLeft"] - curves["eyeLookInLeft"]
    gaze = to_matrix(GAZE_REACH * np.column_stack([-up, zero, left]) @ axes.T)
    aside = _JAW_ASIDE * (curves["jawLeft"] - curves["jawRight"])
    jaw = to_matrix(np.column_stack([_JAW_OPEN * curves["jawOpen"], zero, aside]) @ axes.T)
    if is_rigify(rig) and "jaw_master" in rig.rest:
        key_rigify_face(rig, keys, curves, axes, gaze, jaw)
        return
    on_head = [bone.name for bone in rig.object.data.bones[humanoid.bones["Head"]].children_recursive]
    for pattern, turn in ((_EYE, gaze), (_JAW, jaw)):
        found = [name for name in on_head if re.search(pattern, name, re.IGNORECASE)]
        for name in (name for name in found if not set(rig.ancestors(name)) & set(found)):
            still = rig.at_rest(name, len(turn))
            rig.key_bone(keys, name, BoneMotion(turn, still.head), still)
