"""Exporting, as a list of passes."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np

from ....tracking_core.clips.pose import about_up
from ....tracking_core.errors import InputError
from ..clock import scene_rate
from ..retarget.humanoid import Humanoid
from ..retarget.placing import home_of
from ..retarget.recognise import humanoid_of
from ..retarget.roles import BoneMap
from ..rig import Rig
from ..units import units_per_metre
from .baking import Baked, Clip, affine, game_motion, localised, sample_clip
from .double import double_of
from .engines import Engine
from .fbx import write_fbx
from .gltf import write_gltf
from .hierarchy import hierarchy_of

_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_FORMATS = {".fbx": (write_fbx, "fbx", "FBX format"), ".glb": (write_gltf, "gltf", "glTF 2.0 format")}


def export_character(
    armature: bpy.types.Object, bones: BoneMap, path: Path, clips: Sequence[Clip], engine: Engine, with_meshes: bool
) -> None:
    """Write the armature, its clips and perhaps its meshes, as `.fbx` or `.glb`. The scene is left as it is."""
    scene, (write, exporter, add_on) = bpy.context.scene, _FORMATS[path.suffix.lower()]
    if exporter not in dir(bpy.ops.export_scene):
        raise InputError(f"Turn on the add-on {add_on!r} in Blender's Preferences first")
    bpy.context.view_layer.update()
    rig, humanoid, rate = Rig(armature), None, scene_rate(scene)
    with suppress(InputError):  # Any armature can be exported.
        humanoid = humanoid_of(rig, bones)
    meshes = list(rig.meshes())
    carriers = {mesh.parent_bone for mesh in meshes if mesh.parent_type == "BONE"}
    parents, root = hierarchy_of(rig, humanoid.bones if humanoid else {}, carriers, engine.game)
    meshes, sampled = meshes * with_meshes, {*parents, *(humanoid.bones.values() if humanoid else ())} & rig.rest.keys()

    axes = np.eye(3) if engine.z_up and exporter == "fbx" else _Y_UP
    to_file = affine(axes / units_per_metre(scene) / (engine.unit if exporter == "fbx" else 1), np.zeros(3))
    home, standing = _own_space(rig, humanoid)
    space = to_file @ standing
    try:
        with double_of(rig, parents, meshes, space) as double:
            baked = []
            for clip in clips:
                world, shapes = sample_clip(rig, clip, sorted(sampled), meshes)
                placing, travel = home if engine.game else np.eye(4), None
                if engine.game and humanoid:
                    placing, travel = game_motion(rig, humanoid, world, home, clip.at_origin, rate)
                times, poses = np.arange(clip.last - clip.first + 1) / rate, {}
                for name in parents.keys() & world.keys():
                    bound = space @ rig.world @ np.array(armature.data.bones[name].matrix_local)
                    poses[name] = to_file @ placing @ world[name] @ (np.linalg.inv(bound) @ double.rest(name))
                if root and (travel is not None or root not in poses):
                    travel = np.tile(np.eye(4), (len(times), 1, 1)) if travel is None else travel
                    poses[root] = to_file @ travel @ np.linalg.inv(to_file) @ double.rest(root)
                baked.append(Baked(clip.name, times, localised(poses, parents), shapes))
            double.add_empty_clips(clips)
            write(path, double, baked, engine)
    except RuntimeError as error:  # An exporter's failure, as on a full disk, comes with its whole traceback.
        cause = [line for line in str(error).splitlines() if line and not line.startswith("Location:")][-1]
        raise InputError(f"{armature.name!r} could not be exported: {cause}") from error


def _own_space(rig: Rig, humanoid: Humanoid | None) -> tuple[np.ndarray, np.ndarray]:
    """Matrices (4, 4) from the world to over the origin, facing −Y: for the character's motion, and for its skin."""
    if humanoid is None:
        return (affine(np.eye(3), -rig.world[:3, 3]),) * 2
    place, heading = home_of(rig, humanoid)
    turn, upright = about_up(-heading), humanoid.to_standard["Hips"]
    return affine(turn, -turn @ place), affine(upright, -upright @ place) @ rig.bind_to_rest(humanoid.bones["Hips"])
