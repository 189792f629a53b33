"""Film a character that performs a take, to test tracking from its own bank. Needs bpy.

Writes a folder as the benchmark's takes are, with `own.limberbank` in it. The character is made 1.72 m tall.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import av
import bpy
import numpy as np
from check_retargeting import import_rig
from PIL import Image
from scipy.ndimage import gaussian_filter

import limber
from limber.addon.capture.formats.calibration import write_calibration
from limber.addon.scene.reading import read_camera
from limber.addon.scene.retarget.recognise import recognise
from limber.addon.scene.rig import Rig
from limber.tracking_core.body.anatomy import BONE_NAMES
from limber.tracking_core.body.skeleton import DEFAULT_HEIGHT
from limber.tracking_core.templates.character import height_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from made_rigs import made_rig, paint_with_checks, played, skin_with_planks

SIZE, RATE = (960, 540), 30


def film(scene: bpy.types.Scene, path: Path) -> None:
    """Render the scene's frames, lit, over a blotchy wall."""
    scene.render.engine, scene.view_settings.view_transform = "BLENDER_WORKBENCH", "Standard"
    scene.display.shading.color_type, scene.display.render_aa = "TEXTURE", "5"
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.render.film_transparent, scene.render.filepath = True, str(path.with_suffix(".png"))
    blotches = gaussian_filter(np.random.default_rng(0).normal(size=(*SIZE[::-1], 3)), (4, 4, 0.8))
    wall = Image.fromarray(np.clip(130 + 30 * blotches / blotches.std(), 0, 255).astype(np.uint8)).convert("RGBA")
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=RATE, width=SIZE[0], height=SIZE[1])
        for frame in range(scene.frame_start, scene.frame_end + 1):
            scene.frame_set(frame)
            bpy.ops.render.render(write_still=True)
            picture = Image.alpha_composite(wall, Image.open(scene.render.filepath)).convert("RGB")
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    path.with_suffix(".png").unlink()


def robot() -> bpy.types.Object:
    """Boxy and faceless, so that no network recognises it."""
    armature = made_rig(thigh=0.4, shin=0.4)[0]
    paint_with_checks(skin_with_planks(armature, thickness=(0.07, 0.06), trunk=(0.17, 0.11)))
    return armature


def write_take(take: Path, character: bpy.types.Object, folder: Path) -> None:
    scene = bpy.context.scene
    scene.render.fps = RATE
    skins = [item for item in character.children_recursive if item.type == "MESH"]
    levels = [(skin.matrix_world @ vertex.co).z for skin in skins for vertex in skin.data.vertices]
    character.scale *= DEFAULT_HEIGHT / np.ptp(levels)
    bpy.context.view_layer.update()
    scene.limber.target = character
    bpy.ops.limber.render_templates(filepath=str(folder / "own.limberbank"), character=character.name)
    bpy.ops.limber.open_take(filepath=str(take))
    scene.limber.source.children[0].hide_render = True
    film(scene, folder / "cam1.mp4")
    bones, frames = recognise(Rig(character)), np.arange(scene.frame_start, scene.frame_end + 1)
    joints = played(character, [bones[name] for name in BONE_NAMES], frames)[..., :3, 3]
    camera = read_camera(scene.camera, SIZE, frames[:1])
    write_calibration(folder / "calibration.toml", {"cam1": camera})
    poses = {"camera_rotations": [camera.rotations], "camera_translations": [-camera.positions @ camera.rotations[0].T]}
    np.savez(folder / "truth.npz", joints=[joints], names=BONE_NAMES, heights=[max(map(height_of, joints))], **poses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("take", type=Path, help="a .limber file from a fixed 16:9 camera")
    parser.add_argument("folder", type=Path)
    parser.add_argument("character", type=Path, nargs="?", help="a glTF, VRM or FBX file; by default, a made robot")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    limber.register()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            character = import_rig(arguments.character, Path(scratch)) if arguments.character else robot()
            write_take(arguments.take, character, arguments.folder.resolve())
    finally:
        limber.unregister()


if __name__ == "__main__":
    main()
