"""A face: the head's place and rotation, then ARKit's shapes and the gaze. It looks along -Y, as the body does."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..rotations import to_matrix
from .arkit import ARKIT_NAMES
from .articulation import JOINTS, POSITION, ROTATION
from .rigid import Rigid

SHAPES = tuple(name for name in ARKIT_NAMES if not name.startswith(("eyeLook", "tongue")))
# What is tracked. Shapes run from 0 to 1, and the gaze, which both eyes share, from -1 to 1.
CHANNELS = (*SHAPES, "gazeLeft", "gazeUp")
GAZE = slice(len(SHAPES), None)
GAZE_REACH = np.radians(30)  # at a weight of 1
FACE_SIZE = 0.052  # between the eyes' outer corners, in body heights
EYES = np.array([0, -0.042, 0.036])  # the point between those, which is the face's place, from the head's joint
# The head's rotation is told by two directions: forwards and up.
HEAD_DIRECTIONS = np.array([[0.0, -1, 0], [0, 0, 1]])

_LOOKS = {"OutLeft": (1, 0), "InRight": (1, 0), "InLeft": (-1, 0), "OutRight": (-1, 0)}
_LOOKS |= {"UpLeft": (0, 1), "UpRight": (0, 1), "DownLeft": (0, -1), "DownRight": (0, -1)}
_TO_ARKIT = np.array([[name == channel for name in ARKIT_NAMES] for channel in CHANNELS], float)
for _name, _gaze in _LOOKS.items():
    _TO_ARKIT[GAZE, ARKIT_NAMES.index(f"eyeLook{_name}")] = _gaze


@dataclass(frozen=True)
class Face(Rigid):
    """The body model. Its evidence reads the states themselves."""

    dof = JOINTS.start + len(CHANNELS)

    def pose(self, states: Floats) -> Floats:
        return states


@dataclass(frozen=True)
class Mask:
    """A mean face to show the channels on: V points about the face's place, in body heights, and F triangles."""

    points: Floats  # (V, 3)
    shapes: Floats  # (52, V, 3): the moves of ARKIT_NAMES
    faces: Ints  # (F, 3)
    is_iris: Bools  # (F,)
    lines: Ints  # (E, 2): the outlines of the lips, eyes, irises and brows

    def posed(self, state: Floats, height: float) -> Floats:
        """The points (V, 3) in the world, for one state of `Face`."""
        points = self.points + np.tensordot(arkit_weights(state[JOINTS]), self.shapes, 1)
        return state[POSITION] + height * points @ to_matrix(state[ROTATION]).T


def arkit_weights(channels: Floats) -> Floats:
    """Weights (..., 52) of ARKIT_NAMES, from 0 to 1, for values (..., C) of CHANNELS."""
    return np.clip(channels @ _TO_ARKIT, 0, 1)
