"""Real footage: the four cameras of lab_one, against Pose2Sim's result and the lab's own calibration."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from limber.addon.capture.media.footage import probe
from limber.addon.capture.stage.calibration import cameras_for
from limber.addon.capture.take_file import read_take_file
from limber.tracking_core.rotations import best_rotation, to_vector

from .common import Bench, Figures, mean
from .runs import run_baseline, track

# Pose2Sim's names, in the order of the scorer's joints.
_MARKERS = [side + name for side in "LR" for name in ("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle")]
_HEIGHT = 1.72  # not measured: about what the calibrated cameras make it
# As the baseline treats one of the benchmark's cameras: its own smoothing, and placed with the true lens.
_BASELINE = """
import json, sys, numpy
tools, video, focal, x, y = *sys.argv[1:3], *map(float, sys.argv[3:])
sys.path.append(tools)
import peer
peer.FPS = 60
points = peer.place(peer.detect(video), numpy.array([[focal, 0, x], [0, focal, y]]))
print(json.dumps((points[..., [0, 2, 1]] * (1, 1, -1)).tolist()))
"""


def lab_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    lab = bench.shared / "real" / "lab_one"
    videos, calibration = sorted(lab.glob("cam*.mp4")), ["--calibration", lab / "calibration.toml"]
    runs: dict[str, Sequence[str | Path]] = {
        "calibrated": [*videos, *calibration],
        "OpenPose's keypoints": [*videos, *calibration, "--keypoints", *sorted(lab.glob("openpose/*"))],
        "uncalibrated": videos,
    } | {f"{video.stem} alone": [video] for video in videos}
    reference, rows = _pose2sim_joints(lab / "pose2sim_result.trc"), {}

    def scored(joints: np.ndarray, absolute: bool = False) -> Figures:
        figures = bench.scorer.score(joints[::2], reference[::2], absolute)  # at the scorer's 30 frames a second
        return {name: figures[name] for name in ("pose_mm", "pa_mm", "world_mm", "bend_deg")}

    for label, arguments in runs.items():
        with tempfile.TemporaryDirectory() as scratch:
            outputs = ["-o", f"{scratch}/out.bvh", "-o", f"{scratch}/out.limber"]
            times = track([*arguments, f"--height={_HEIGHT}", *outputs, *extra])
            joints = bench.scorer.read_bvh(f"{scratch}/out.bvh")[1][: len(reference)]
            result = read_take_file(f"{scratch}/out.limber")
        rows[label] = scored(joints, "--calibration" in arguments) | times
        if label == "uncalibrated":
            found = np.array([view.camera.rotations[0] for view in result.take.views])
            given = np.array([camera.rotations[0] for camera in cameras_for(calibration[1], result.footage)])
            turn = best_rotation(found.reshape(-1, 3), given.reshape(-1, 3))
            errors = np.linalg.norm(to_vector(found @ turn.T @ given.swapaxes(1, 2)), axis=1)
            rows[label]["worst_camera_deg"] = float(np.degrees(errors.max()))
    rows["each alone"], baselines = mean([rows[f"{video.stem} alone"] for video in videos]), []
    for video, camera in zip(videos, cameras_for(calibration[1], [probe(video) for video in videos]), strict=True):
        lens = map(str, (camera.focal[0], *camera.centre))
        if placed := run_baseline(["-c", _BASELINE, str(bench.shared / "bench/tools"), str(video), *lens], bench.peer):
            baselines.append(scored(np.array(placed[0])) | placed[1])
            rows[f"baseline, {video.stem} alone"] = baselines[-1]
    return rows | ({"baseline, each alone": mean(baselines)} if len(baselines) == len(videos) else {})


def _pose2sim_joints(path: Path) -> np.ndarray:
    """(T, 14, 3) with Z up."""
    names = path.read_text().splitlines()[3].split()[2:]
    points = np.loadtxt(path, skiprows=5)[:, 2:].reshape(-1, len(names), 3)
    return points[:, [names.index(name) for name in (*_MARKERS, "LBigToe", "RBigToe")]][..., [2, 0, 1]]
