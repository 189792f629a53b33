"""Retarget a take onto Rigify's human and onto rig files; print how each fits, and render it. Needs bpy.

The columns, without and then with Foot Lock and Fit Hands: the limbs' mean degrees from the source's; planted feet in
cm/s; the worst knee pop over the source's; frames with a hand inside the body; the deepest sole in cm; planted soles
within 1 cm of the floor; and seconds.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

import limber
from limber.addon.scene.retarget.recognise import recognise
from limber.addon.scene.retarget.roles import BoneMap
from limber.addon.scene.rig import Rig
from limber.addon.ui.stored_takes import stored_take
from limber.tracking_core.clips.pose import LIMBS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fit_measures import Skin, knee_pop
from made_rigs import degrees_between, played, rigify_human, skin_with_planks

JOINTS = [role for limb in LIMBS for role in limb] + ["LeftToeBase", "RightToeBase"]
FEET = [JOINTS.index(role) for role in JOINTS if role.endswith(("Foot", "ToeBase"))]
STILL = 0.1  # m/s: a source's ankle or toe that is slower for three frames on end counts as planted
HEADINGS = "limbs  slide   pop  inside  sunk on floor  time"
TILE = 260  # pixels


def import_rig(path: Path | None, scratch: Path) -> bpy.types.Object:
    if path is None:
        return skin_with_planks(rigify_human()).parent
    if path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    else:  # A VRM file is a glTF binary.
        bpy.ops.import_scene.gltf(filepath=str(shutil.copyfile(path, scratch / "rig.glb")))
    return next(item for item in bpy.context.selected_objects if item.type == "ARMATURE")


def joint_paths(armature: bpy.types.Object, bones: BoneMap, frames: range) -> np.ndarray:
    return played(armature, [bones[role] for role in JOINTS], frames)[..., :3, 3]


def limb_error(source: np.ndarray, target: np.ndarray) -> float:
    return degrees_between(*(np.diff(p[:, :12].reshape(-1, 4, 3, 3), axis=2) for p in (source, target))).mean()


def render_row(armature: bpy.types.Object, bones: BoneMap, frames: np.ndarray, scratch: Path) -> np.ndarray:
    """Pictures side by side, from the take's camera turned to the hips."""
    scene = bpy.context.scene
    scene.render.engine, scene.display.shading.color_type = "BLENDER_WORKBENCH", "TEXTURE"
    scene.render.resolution_x = scene.render.resolution_y = TILE
    scene.render.filepath = str(scratch / "tile.png")
    rig, camera = Rig(armature), scene.camera
    camera.data.type = "ORTHO"
    camera.data.ortho_scale = 3.2 * np.linalg.norm(rig.head(bones["LeftUpLeg"]) - rig.head(bones["LeftFoot"]))
    tiles = []
    for frame in frames:
        hips = played(armature, [bones["Hips"]], [frame])[0, 0, :3, 3]
        camera.location = hips + 8 * np.array(camera.matrix_world)[:3, 2]
        bpy.ops.render.render(write_still=True)
        tiles.append(np.asarray(Image.open(scene.render.filepath).convert("RGB")))
    return np.hstack(tiles)


def measures(source: bpy.types.Object, target: bpy.types.Object, skin: Skin) -> str:
    """The columns of `HEADINGS`, but for the time."""
    scene, stored, bones = bpy.context.scene, source.data.limber_take, recognise(Rig(target))
    bones = {side + "ToeBase": bones[side + "Foot"] for side in ("Left", "Right")} | bones
    frames = range(scene.frame_start, scene.frame_end + 1)
    wanted, got = joint_paths(source, {role: role for role in JOINTS}, frames), joint_paths(target, bones, frames)
    slow = np.linalg.norm(np.diff(wanted[:, FEET], axis=0), axis=2) * 30 < STILL
    still = slow & np.roll(slow, 1, axis=0) & np.roll(slow, -1, axis=0)
    slide = np.linalg.norm(np.diff(got[:, FEET], axis=0), axis=2)[still].mean() * 30 * 100
    pop = np.divide(*(knee_pop(each[:, 6:12].reshape(-1, 2, 3, 3)) for each in (got, wanted)))
    meshes = [skin.at(frame) for frame in frames[::3]]
    inside, soles = (
        np.mean([skin.hands(mesh)[0].any() for mesh in meshes]),
        100 * np.array(list(map(skin.soles, meshes))),
    )
    planted = stored_take(source).take.performances[0].planted[[stored.take_frame(frame) for frame in frames[::3]]]
    off = np.abs(soles[planted[:, :4].reshape(-1, 2, 2).any(axis=2)])
    limbs = limb_error(wanted, got)
    return f"{limbs:5.1f} {slide:6.2f} {pop:5.2f} {inside:7.0%} {-soles.min():5.1f} {np.mean(off <= 1):7.0%}"


def check(take: Path, path: Path | None, scratch: Path) -> tuple[str, np.ndarray]:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    target = import_rig(path, scratch)
    scene.render.fps, scene.render.fps_base = 30, 1
    bpy.ops.limber.open_take(filepath=str(take))
    source, skin, line = scene.limber.source, Skin(target), f"{path.name if path else 'Rigify':26}"
    for fitted in (False, True):
        start = time.process_time()
        bpy.ops.limber.retarget(source=source.name, target=target.name, foot_lock=fitted, fit_hands=fitted)
        seconds = time.process_time() - start
        line += f" | {measures(source, target, skin)} {seconds:5.1f}"
    for item in source.children:
        item.hide_render = True
    frames = np.linspace(scene.frame_start, scene.frame_end, 8)[1:-1]
    return line, render_row(target, recognise(Rig(target)), frames, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("take", type=Path, help="a .limber file")
    parser.add_argument("rigs", type=Path, nargs="*", help="glTF, VRM or FBX files")
    parser.add_argument("--sheet", type=Path, required=True, help="the picture to write")
    arguments = parser.parse_args()
    limber.register()
    with tempfile.TemporaryDirectory() as scratch:
        lines, rows = zip(
            *(check(arguments.take, path, Path(scratch)) for path in [*arguments.rigs, None]), strict=True
        )
    Image.fromarray(np.vstack(rows)).save(arguments.sheet)
    print(f"{'':26} | {HEADINGS}| {HEADINGS}", *lines, sep="\n", flush=True)
    os._exit(0)  # After Rigify has run, bpy 4.5 hangs at exit.


if __name__ == "__main__":
    main()
