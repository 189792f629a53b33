"""The rendered takes in `takes`, and how far a result is from their truth."""

from pathlib import Path

import numpy as np

from limber.addon.capture.cli import main
from limber.addon.capture.take_file import read_take_file
from limber.tracking_core.body.anatomy import BONE_NAMES, both_sides
from limber.tracking_core.rotations import best_rotation

TAKES = Path(__file__).with_name("takes")
_JOINTS = both_sides("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")


def videos(name, count=1):
    return [TAKES / name / f"cam{number + 1}.mp4" for number in range(count)]


def track(name, folder, *arguments):
    """The take that `limber track` makes, given the performer's height."""
    height = np.load(TAKES / name / "truth.npz")["heights"][0]
    assert main(["track", *map(str, [*arguments, "--height", height, "--no-cache", "-o", folder / "a.limber"])]) == 0
    return read_take_file(folder / "a.limber").take


def world_error(name, take, aligned=False):
    """Mean metres from the true limb joints; if `aligned`, after one rigid fit."""
    truth, (performance,) = np.load(TAKES / name / "truth.npz"), take.performances
    true = truth["joints"][0][:, [list(truth["names"]).index(joint) for joint in _JOINTS]].reshape(-1, 3)
    found = performance.skeleton.pose(performance.states).positions[:, [BONE_NAMES.index(j) for j in _JOINTS]]
    found = found.reshape(-1, 3)
    if aligned:
        found, true = found - found.mean(0), true - true.mean(0)
        found = found @ best_rotation(found, true).T
    return np.linalg.norm(found - true, axis=1).mean()
