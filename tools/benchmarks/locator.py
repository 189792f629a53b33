"""The detector's landmarks beside the locator's joints, frame by frame, before any tracking."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from limber.addon.capture.detect.blazepose import keypoints_of
from limber.addon.capture.detect.detector import Detector
from limber.addon.capture.detect.filling import Filler
from limber.addon.capture.detect.follower import Follower
from limber.addon.capture.detect.pace import Pace
from limber.addon.capture.media.footage import open_footage, probe
from limber.addon.capture.stage.calibration import cameras_for
from limber.tracking_core.body.anatomy import both_sides
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.cameras.reaiming import reaimed
from limber.tracking_core.cameras.self_calibration import Sample
from limber.tracking_core.observations import Keypoints, keypoint_indices
from limber.tracking_core.rotations import swing, unit
from limber.tracking_core.sides import with_steady_sides

from .common import Bench, Figures, mean
from .filters import true_camera
from .runs import SETS

_JOINTS = keypoint_indices(*both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"))
_HIPS = [3, 9]  # among those
_KINDS = ("landmarks", "located")


def locator_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    """Median errors. On real footage, which has no truth, they are from the joints that the four views agree on."""
    rows, takes, lab = {}, SETS["one-camera"].takes, bench.shared / "real" / "lab_one"
    videos = sorted(lab.glob("cam*.mp4"))
    given = cameras_for(lab / "calibration.toml", [probe(video) for video in videos])
    rendered, real = [_detections(bench.takes / take / "cam1.mp4") for take in takes], list(map(_detections, videos))
    truths = [(true_camera(bench, take), bench.scorer.read_truth(bench.takes / take)[:, :12]) for take in takes]
    for kind in _KINDS:
        rows[f"rendered, {kind}"] = mean(
            [
                _errors(seen[kind].at(np.arange(len(joints)) / bench.scorer.FPS), camera, joints)
                for seen, (camera, joints) in zip(rendered, truths, strict=True)
            ]
        )
        views = [with_steady_sides(seen[kind]) for seen in real]
        sample = Sample(given, views)
        cameras = reaimed(given, sample)[0]
        joints = sample.joints(cameras)[:, 1:]
        rows[f"real, {kind}"] = mean(
            [_errors(view.at(sample.times), camera, joints) for view, camera in zip(views, cameras, strict=True)]
        )
    return dict(sorted(rows.items()))


def _detections(video: Path) -> dict[str, Keypoints]:
    footage = open_footage(video)
    with Detector() as detector:
        follower, filler = Follower(detector, footage.info, 1, Pace()), Filler(detector, Pace(), None)
        for frame in follower.follow(footage.frames(footage.select())):
            filler.fill(frame, follower.wanted(frame.time))
        filler.finish()
    detections = max(follower.tracks, key=lambda track: track.prominence).detections
    times = np.array([seen.time for seen in detections])
    return {kind: keypoints_of(times, [getattr(seen, kind) for seen in detections]) for kind in _KINDS}


def _errors(seen: Keypoints, camera: Camera, joints: np.ndarray) -> Figures:
    """Millimetres from the `joints` (T, 12, 3): across the line of detect, and of the 3D guess at its best scale."""
    usable = seen.found & np.isfinite(joints).all((1, 2))
    local = camera.to_local(joints[usable], np.flatnonzero(usable))
    across = np.cross(unit(camera.rays(seen.pixels[usable][:, _JOINTS])), local)
    guess, hips = seen.relative[usable][:, _JOINTS], local[:, _HIPS].mean(1)
    guess = guess - guess[:, _HIPS].mean(1, keepdims=True)
    true = (local - hips[:, None]) @ swing(np.array([0, 0, 1.0]), hips)
    errors = {"across_mm": across, "3d_mm": guess * (guess * true).sum() / (guess * guess).sum() - true}
    return {name: 1000 * float(np.median(np.linalg.norm(each, axis=-1))) for name, each in errors.items()}
