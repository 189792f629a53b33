"""How near the fitted skin is to the true one, for a slight and a heavy avatar before a depth camera.

The takes are rendered on first use, which needs what the benchmark's renderer needs.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from limber.addon.capture.store.cache import default_folder
from limber.addon.capture.take_file import read_take_file
from limber.tracking_core.body.surface import rest_surface

from .common import Bench, Figures
from .runs import track

FOLDER = default_folder() / "builds"
_SECONDS, _EVERY = 3, 10  # the true surface is kept on every tenth frame
# Metres by which the heavy avatar's skin is pushed out, by the end of the bone's name.
_PADDING = {"Hips": 0.05, "Spine": 0.065, "Spine1": 0.06, "Spine2": 0.04, "Shoulder": 0.025, "Neck": 0.015}
_PADDING |= {"UpLeg": 0.028, "tLeg": 0.014, "tArm": 0.02, "ForeArm": 0.01}
_BUILDS = {
    "slight": ({"avatar": "Asian_F_1_Casual", "motion": "93_04", "start": 0.3, "scale": 0.95}, {}),
    "heavy": ({"avatar": "White_M_1_Casual", "motion": "06_14", "start": 0.3, "heading": 60}, _PADDING),
}


def render_build(bench: Bench, name: str) -> Path:
    """The take's folder, with `surface.npz`: true points (P, 3) that the camera sees, by frame."""
    folder = FOLDER / name
    if (folder / "surface.npz").exists():
        return folder
    sys.path.append(str(bench.shared / "bench" / "tools"))
    import moderngl
    import render

    (spec, padding), actors, original = _BUILDS[name], [], render.Actor

    def padded_actor(avatar: Any, *arguments: Any, **placing: Any) -> Any:
        by_bone = np.array([sum(v for end, v in padding.items() if bone.endswith(end)) for bone in avatar.names])
        avatar.points = avatar.points + avatar.normals * (by_bone[avatar.joints] * avatar.weights).sum(1)[:, None]
        actors.append(original(avatar, *arguments, **placing))
        return actors[0]

    camera = {"bearing": 10, "distance": 3.3, "height": 1.1, "fov": 70, "aim": 1.05}
    take = {"seconds": _SECONDS, "size": [640, 400], "depth": True, "actors": [spec], "cameras": [camera]}
    gl = moderngl.create_context(standalone=True, backend="egl")
    gl.enable(moderngl.DEPTH_TEST)
    render.Actor = padded_actor
    render.render_take(gl, name, take, bench.shared / "motion" / "clips", bench.shared / "bench" / "avatars", folder)
    render.Actor = original
    rng = np.random.default_rng(0)
    lens, turns, shifts = render.camera_path(camera, take["size"], None, np.zeros(1), rng)
    seen = {}
    for frame in range(0, 30 * _SECONDS, _EVERY):
        a, b, c = actors[0].mesh(3 * frame + 1)[0][actors[0].avatar.faces.reshape(-1, 3).T]
        normals = np.cross(b - a, c - a)
        areas = np.linalg.norm(normals, axis=1).astype(float)
        faces = rng.choice(len(areas), 5000, p=areas / areas.sum())
        points = np.einsum("pk,kpa->pa", rng.dirichlet(np.ones(3), len(faces)), np.array([a, b, c])[:, faces])
        local = points @ turns[0].T + shifts[0]
        x, y = np.clip(np.rint((local / local[:, 2:]) @ lens[:2].T).astype(int), 0, np.array(take["size"]) - 1).T
        depths = np.asarray(Image.open(folder / f"cam1_depth/{frame:04}.png"))[y, x] / 1000
        faces_camera = (normals[faces] @ turns[0].T * local).sum(1) < 0
        seen[str(frame)] = points[faces_camera & (np.abs(depths - local[:, 2]) < 0.04)]
    np.savez(folder / "surface.npz", **seen)
    return folder


def surface_error(performance: Any, folder: Path) -> float:
    """Millimetres from the visible true surface to the nearest vertex of the fitted mesh, as Blender would skin it."""
    skeleton, distances = performance.skeleton, []
    surface = rest_surface(skeleton, performance.physique, cells=200)
    for frame, points in np.load(folder / "surface.npz").items():
        vertices = surface.skinned(skeleton, performance.states[int(frame)])
        distances.append(KDTree(vertices).query(points)[0].mean())
    return 1000 * float(np.mean(distances))


def build_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    rows, own = {}, Bench(bench.shared, FOLDER)
    for name in _BUILDS:
        folder = render_build(bench, name)
        given = ["--depth", folder / "cam1_depth", "--calibration", folder / "calibration.toml"]
        for label, videos in (("with colour", [folder / "cam1.mp4"]), ("depth alone", [])):
            with tempfile.TemporaryDirectory() as scratch:
                outputs = ["-o", f"{scratch}/out.bvh", "-o", f"{scratch}/out.limber"]
                track([*videos, *given, f"--height={own.heights(name)[0]:.3f}", *outputs, *extra])
                figures = own.score(name, *own.scorer.read_bvh(f"{scratch}/out.bvh"), 0, True)
                surface = surface_error(read_take_file(f"{scratch}/out.limber").take.performances[0], folder)
            rows[f"{name}, {label}"] = {"surface_mm": surface} | {key: figures[key] for key in ("world_mm", "lost_pct")}
    return rows
