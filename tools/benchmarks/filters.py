"""The filters side by side, on the same detections. Times are the solver's alone, in CPU milliseconds a frame."""

import time
from collections.abc import Sequence

import numpy as np

from limber.addon.capture.detect.detection import subject_keypoints
from limber.addon.capture.detect.learned import load_lifter
from limber.addon.capture.media.footage import probe
from limber.addon.capture.stage.calibration import cameras_for
from limber.addon.capture.store.cache import default_folder
from limber.tracking_core.body.anatomy import BONE_NAMES, both_sides
from limber.tracking_core.body.prismatic import JOINT_NAMES
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.corrections import Feel
from limber.tracking_core.observations import KEYPOINT_NAMES, MIRRORED_KEYPOINTS, Keypoints
from limber.tracking_core.passes.figure import solve_figure
from limber.tracking_core.passes.performance import solve_performance
from limber.tracking_core.passes.presets import PRESETS, Search
from limber.tracking_core.passes.sources.interface import Round
from limber.tracking_core.passes.sources.keypoints import KeypointSource
from limber.tracking_core.passes.sources.lifted import Known
from limber.tracking_core.rotations import unit

from .common import Bench, Figures, mean
from .runs import SETS

TRACKERS = {
    "Kalman": ("kalman", 1),
    "particle": ("particle", 10),
    "MHT, 1 mode": ("mht", 1),
    "MHT, 10 modes": ("mht", 10),
}
_LEGS = np.array([name.endswith(("Knee", "Ankle", "Heel", "Toe")) for name in KEYPOINT_NAMES])
_LEFT_LEG, _RIGHT_LEG = [4, 5], [10, 11]  # the knee and ankle among the scorer's joints
_SWAP_FRAMES = 15


def tracker_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    rows = {}
    for label, (tracker, modes) in TRACKERS.items():
        for stage, refine in (("alone", False), ("refined", True)):
            search, takes = Search(tracker, modes), SETS["one-camera"].takes
            rows[f"{label}, {stage}"] = mean(
                [_solved(bench, take, detected(bench, take), search, refine)[0] for take in takes]
            )
    return rows


def leg_swap_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    """The keypoints' legs are swapped for half a second whenever the ankles pass one another in the picture.

    `wrong_pct` is the share of frames, of those where the legs are apart, in which each is nearer the other's place.
    """
    rows = {}
    for take in ("dance", "walk"):
        truth, clean = true_pixels(bench, take), detected(bench, take)
        swapped = np.zeros(len(truth), bool)
        for frame in 1 + np.flatnonzero(np.diff(np.sign(truth[:, _LEFT_LEG[1], 0] - truth[:, _RIGHT_LEG[1], 0]))):
            swapped[frame : frame + _SWAP_FRAMES] |= not swapped[frame - 1]
        own = np.arange(len(KEYPOINT_NAMES))
        order = np.arange(len(truth))[:, None], np.where(swapped[:, None] & _LEGS, MIRRORED_KEYPOINTS, own)
        assert clean.relative is not None
        spoilt = Keypoints(clean.times, clean.pixels[order], clean.confidence[order], clean.relative[order])
        runs = {"clean, 10 modes": (clean, 10), "swapped, 1 mode": (spoilt, 1), "swapped, 10 modes": (spoilt, 10)}
        for label, (keypoints, modes) in runs.items():
            row = {"swapped_pct": 100 * float(swapped.mean()) * (keypoints is spoilt)}
            for stage, refine in (("alone", False), ("refined", True)):
                figures, pixels, _ = _solved(bench, take, keypoints, Search(modes=modes), refine)
                row |= {f"wrong_pct {stage}": _wrong_legs(pixels, truth), f"pose_mm {stage}": figures["pose_mm"]}
            rows[f"{take}, {label}"] = row
    return rows


def split_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    """The one-camera set's pose error for each joint, across the line of sight and along it."""
    takes = []
    for take in SETS["one-camera"].takes:
        truth, joints = (
            bench.scorer.read_truth(bench.takes / take),
            _solved(bench, take, detected(bench, take), Search())[2],
        )
        true, found = (each[:, :12] - each[:, bench.scorer.HIPS].mean(1, keepdims=True) for each in (truth, joints))
        errors = 1000 * (found @ bench.scorer.best_rotation(found.reshape(-1, 3), true.reshape(-1, 3)) - true)
        sight = unit(truth[:, :12] - true_camera(bench, take).positions)
        parts = (
            np.linalg.norm(errors, axis=-1),
            np.linalg.norm(np.cross(errors, sight), axis=-1),
            np.abs((errors * sight).sum(-1)),
        )
        takes.append([part.reshape(-1, 6).mean(0) for part in parts])
    columns = np.mean(takes, 0).T
    rows = dict(
        zip(("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "all"), [*columns, columns.mean(0)], strict=True)
    )
    return {name: dict(zip(("pose_mm", "across_mm", "along_mm"), row, strict=True)) for name, row in rows.items()}


def figure_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    """The 2D figure's mean error on `dance`, as a percentage of the body's height in the picture."""
    keypoints, truth, camera = detected(bench, "dance"), true_pixels(bench, "dance"), true_camera(bench, "dance")
    depths = camera.to_local(bench.scorer.read_truth(bench.takes / "dance"), np.arange(len(truth)))[..., 2].mean(1)
    heights = bench.heights("dance")[0] * camera.focal[0] / depths
    joints = [JOINT_NAMES.index(name) for name in both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle")]
    rows = {}
    for label, (tracker, modes) in TRACKERS.items():
        start = time.process_time()
        result = solve_figure(keypoints.times, keypoints, tracker, modes)
        rows[label] = {"ms_a_frame": 1000 * (time.process_time() - start) / len(truth)}
        for stage, states in (("each frame's best", result.hypotheses.states[:, 0]), ("refined", result.states)):
            errors = np.linalg.norm(result.figure.pose(states).joints[:, joints] - truth[:, : len(joints)], axis=-1)
            rows[label][f"error_pct {stage}"] = 100 * float((errors / heights[:, None]).mean())
    return rows


def detected(bench: Bench, take: str) -> Keypoints:
    return subject_keypoints(bench.takes / take / "cam1.mp4", default_folder())


def true_camera(bench: Bench, take: str) -> Camera:
    return cameras_for(bench.takes / take / "calibration.toml", [probe(bench.takes / take / "cam1.mp4")])[0]


def true_pixels(bench: Bench, take: str) -> np.ndarray:
    """The scorer's joints (T, J, 2) in the first camera."""
    joints = bench.scorer.read_truth(bench.takes / take)
    return true_camera(bench, take).project(joints, np.arange(len(joints)))


def _solved(
    bench: Bench, take: str, keypoints: Keypoints, search: Search, refine: bool = True
) -> tuple[Figures, np.ndarray, np.ndarray]:
    """Figures, and the joints (T, J, 2) in the picture and (T, J, 3) in the world."""
    camera, lifter, start = Camera.usual(true_camera(bench, take).size), load_lifter(), time.process_time()
    preset, known = PRESETS["balanced"], Known(bench.heights(take)[0])
    source = KeypointSource(
        keypoints.times, [keypoints], lifter, known, preset.filter_every, preset.keypoint_iterations
    )
    rounds = tuple(Round) if refine else ()
    performance, cameras = solve_performance(keypoints.times, [camera], [source], search, Feel(), rounds=rounds)
    cost = 1000 * (time.process_time() - start) / len(keypoints.times)
    posed = performance.skeleton.pose(performance.states)
    joints = posed.positions[:, [BONE_NAMES.index(name) for name in bench.scorer.JOINTS]]
    figures = bench.score(take, keypoints.times, joints)
    kept = {name: figures[name] for name in ("pose_mm", "pa_mm", "world_mm", "shake", "slide_cm_s", "lost_pct")}
    return kept | {"ms_a_frame": cost}, cameras[0].project(joints, np.arange(len(joints))), joints


def _wrong_legs(pixels: np.ndarray, truth: np.ndarray) -> float:
    def apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.linalg.norm(first - second, axis=-1).mean(1)

    legs, size = _LEFT_LEG + _RIGHT_LEG, np.ptp(truth[..., 1], axis=1).max()
    distinct = apart(truth[:, _LEFT_LEG], truth[:, _RIGHT_LEG]) > 0.05 * size
    wrong = apart(pixels[:, legs], truth[:, _RIGHT_LEG + _LEFT_LEG]) < apart(pixels[:, legs], truth[:, legs])
    return 100 * float(wrong[distinct].mean())
