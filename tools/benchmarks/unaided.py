"""Cham and Rehg's experiment: no detector, a true first pose, and ten modes against one."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from limber.addon.capture.formats.calibration import read_calibration
from limber.addon.capture.take_file import read_take_file
from limber.tracking_core.body.anatomy import BONE_NAMES, both_sides

from .common import Bench, Figures
from .runs import track

_JOINTS = both_sides("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")
_LEGS = [_JOINTS.index(name) for name in both_sides("Leg", "Foot")]
_ANKLES, _HIPS = ([_JOINTS.index(name) for name in both_sides(bone)] for bone in ("Foot", "UpLeg"))


def image_errors(video: Path, joints: dict[str, np.ndarray], height: float, options: Sequence[str | Path]) -> Figures:
    """Mean distances in the picture from true `joints` (T, 3), in percent of the body's height there."""
    calibration = video.with_name("calibration.toml")
    camera, truth = next(iter(read_calibration(calibration).values())), np.stack([joints[name] for name in _JOINTS], 1)
    frames = np.arange(len(truth))
    with tempfile.TemporaryDirectory() as scratch:
        first = {name: camera.to_local(path[None, :1], frames[:1])[0, 0].tolist() for name, path in joints.items()}
        Path(scratch, "pose.json").write_text(json.dumps({"time": 0, "joints": first}))
        words = [str(word).format(pose=f"{scratch}/pose.json") for word in options]
        times = track([video, "--no-detector", "--calibration", calibration, "-o", f"{scratch}/out.limber", *words])
        found = read_take_file(f"{scratch}/out.limber").take.performances[0]
    result = found.skeleton.pose(found.states).positions[:, [BONE_NAMES.index(name) for name in _JOINTS]]
    pixels, sizes = camera.project(truth, frames), height * camera.focal[0] / camera.to_local(truth, frames)[..., 2]
    errors = 100 * np.linalg.norm(camera.project(result, frames) - pixels, axis=-1) / sizes.mean(1, keepdims=True)
    crossed = np.diff(pixels[:, _ANKLES, 0]) * np.diff(pixels[:, _HIPS, 0]) < 0
    return {"image_pct": errors.mean(), "crossed_legs_pct": errors[crossed[:, 0]][:, _LEGS].mean()} | times


def unaided_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    rows, start = {}, ["--start-pose", "{pose}"]
    for take in ("walk", "dance"):
        if (folder := bench.takes / take).exists():
            truth = np.load(folder / "truth.npz")
            joints = dict(zip(truth["names"].tolist(), truth["joints"][0].swapaxes(0, 1).astype(float), strict=True))
            for modes in (10, 1):
                options = [*start, f"--modes={modes}", *extra]
                rows[f"{take}, {modes} modes"] = image_errors(
                    folder / "cam1.mp4", joints, bench.heights(take)[0], options
                )
    return rows
