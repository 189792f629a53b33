"""The demo clip through the real detector and solver, and the joints that it was rendered from."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from clips import DEMO

from limber.addon.capture.detect.detection import subject_keypoints
from limber.addon.capture.detect.learned import load_lifter
from limber.addon.capture.media.footage import open_footage
from limber.addon.capture.stage.camera_motion import background_near
from limber.tracking_core.body.anatomy import both_sides, marker_indices
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.corrections import Feel
from limber.tracking_core.passes.ground.lens import EXACT
from limber.tracking_core.passes.performance import solve_performance
from limber.tracking_core.passes.presets import PRESETS, Search
from limber.tracking_core.passes.sources.keypoints import KeypointSource
from limber.tracking_core.passes.sources.lifted import Known
from limber.tracking_core.rotations import best_rotation
from limber.tracking_core.take import Take, View

HEIGHT, SIZE = 1.63, (1280, 720)
FOCAL = 914.0  # 70 degrees, where the usual guess is 65
JOINTS = marker_indices(*both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle"))
TRUTH = np.load(Path(__file__).with_name("demo_joints.npy"))  # (frames, JOINTS, 3); assets/demo has its credit


@cache
def keypoints():
    return subject_keypoints(DEMO)


def tracked(seen, size=SIZE, known_lens=False, background=None):
    camera = replace(Camera.usual(size), focal=np.full(2, FOCAL)) if known_lens else Camera.usual(size)
    preset, known = PRESETS["balanced"], Known(HEIGHT, lens_sigma=EXACT if known_lens else None)
    settings = preset.filter_every, preset.keypoint_iterations, 1, background and {0: background}
    source = KeypointSource(seen.times, [seen], load_lifter(), known, *settings)
    performance, (camera,) = solve_performance(seen.times, [camera], [source], Search(), Feel())
    return Take(seen.times, (View(str(DEMO), camera, 30),), (performance,))


def background():
    return background_near(open_footage(DEMO), 0.2, 0, keypoints())


@cache
def take():
    return tracked(keypoints(), background=background())


def markers(performance):
    return performance.skeleton.pose(performance.states).markers


def errors(performance):
    """Metres from the truth (frames, JOINTS) after one rigid fit, and the degrees by which that fit tilts."""
    found, true = (points - points.mean((0, 1)) for points in (markers(performance)[:, JOINTS], TRUTH))
    turn = best_rotation(found.reshape(-1, 3), true.reshape(-1, 3))
    return np.linalg.norm(found @ turn.T - true, axis=-1), np.degrees(np.arccos(turn[2, 2]))
