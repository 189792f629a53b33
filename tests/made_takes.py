"""A take with a known motion, for tests of what is done with a take."""

from pathlib import Path

import numpy as np

from limber.tracking_core.body.anatomy import ANGLE_NAMES, BONE_NAMES, CONTACTS, DOF, LIMBS
from limber.tracking_core.body.skeleton import Skeleton
from limber.tracking_core.cameras.camera import Camera
from limber.tracking_core.take import Hypotheses, Performance, Take, View

DEMO_CLIP = Path(__file__).parents[1] / "assets" / "demo" / "walk.mp4"


def walk(times, skeleton):
    """States of a slanting walk with lively arms, and whether the left foot is the one that is flat and still."""
    phase = 2 * np.pi * times / 1.2
    angles = {
        "SpineTwist": 20 * np.sin(phase),
        "LumbarBend": 10 + 10 * np.sin(phase / 2),
        "HeadTurn": 40 * np.sin(times),
    }
    for side, turn in (("Left", phase), ("Right", phase + np.pi)):
        lift = np.maximum(-np.sin(turn), 0) ** 2
        hip, knee = 10 + 22 * np.cos(turn) + 20 * lift, 20 + 45 * lift
        limbs = {"HipBend": hip, "KneeBend": knee, "AnklePoint": hip - knee, "ElbowBend": 60 + 55 * np.sin(turn)}
        limbs |= {"ArmRaise": -30 + 50 * np.sin(turn / 2), "ArmForward": 30 - 40 * np.cos(turn)}
        limbs |= {"ArmTwist": 30 * np.sin(turn), "ForeArmTwist": 70 * np.cos(turn / 2)}
        angles |= {side + name: values for name, values in limbs.items()}
    states = np.zeros((len(times), DOF))
    states[:, 5] = 0.6
    for name, degrees in angles.items():
        states[:, 6 + ANGLE_NAMES.index(name)] = np.radians(degrees)
    feet = [BONE_NAMES.index("LeftFoot"), BONE_NAMES.index("RightFoot")]
    ankles = skeleton.pose(states).positions[:, feet]
    on_left = np.sin(phase + 0.05) > 0
    strides = np.diff(ankles, axis=0)[np.arange(len(times) - 1), 1 - on_left[:-1]]
    states[1:, :3] = -np.cumsum(strides, axis=0)
    states[:, 2] += skeleton.rest_heads[feet[0], 2] - ankles[0, 0, 2]
    return states, on_left


def made_take(seconds=2.4, rate=30.0, people=1, cameras=None):
    times, skeleton = np.arange(round(seconds * rate) + 1) / rate, Skeleton(1.8)
    count = len(times)
    cameras = cameras or [Camera.usual((1280, 720)).moved(np.eye(3), np.array([0, -6, 1.2]))]
    performances = []
    for person in range(people):
        states = walk(times, skeleton)[0]
        states[:, 0] += person
        performances.append(
            Performance(
                skeleton=skeleton,
                states=states,
                seen=np.ones(count, bool),
                planted=np.zeros((count, len(CONTACTS)), bool),
                confidence=np.ones((count, len(LIMBS))),
                hypotheses=Hypotheses(states[:, None], np.zeros((count, 1))),
                keypoints=(None,) * len(cameras),
            )
        )
    return Take(times, tuple(View(str(DEMO_CLIP), camera, rate) for camera in cameras), tuple(performances))
