"""A bank of templates: one character rendered in sampled poses from sampled views."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..body.articulation import POSITION
from ..body.skeleton import DEFAULT_HEIGHT, Skeleton
from ..cameras.camera import Camera
from ..rotations import unit

SIDE = 96  # pixels
_VIEWS = 4  # of each pose
_DISTANCE, _FRAMED = 2.5, 1.4  # body heights: from the lens to the body, and across the picture there
_GOLDEN = (np.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class TemplateBank:
    """N square renders of side S, of a character with the J bones of `anatomy.BONES`."""

    states: Floats  # (N, dof): the poses that the character was given
    camera: Camera  # with N poses
    joints: Floats  # (N, J, 3): the heads of the character's own bones in the world; NaN where it has none
    colours: NDArray[np.uint8]  # (N, S, S, 3): sRGB, unlit
    parts: NDArray[np.uint8]  # (N, S, S): 0 for the background, else 1 + the bone
    depths: Floats  # (N, S, S): metres along the camera's axis, 0 for the background
    coloured: bool = True  # False if the colours are not those that the footage shows


def sampled_views(poses: Floats, skeleton: Skeleton) -> tuple[Floats, Camera]:
    """The states (N, dof) to render and a camera with a pose for each, from poses (K, dof) of the default skeleton."""
    states = np.repeat(poses.astype(float), _VIEWS, 0)
    states[:, POSITION] *= skeleton.height / DEFAULT_HEIGHT
    pose, view = np.divmod(np.arange(len(states)), _VIEWS)
    bearings = 2 * np.pi * (view + pose * _GOLDEN) / _VIEWS
    rises = 0.25 * (np.arange(len(states)) * _GOLDEN % 1) - 0.05
    ahead = -unit(np.stack([np.sin(bearings), -np.cos(bearings), rises], 1))
    right = unit(np.cross(ahead, [0, 0, 1]))
    markers = skeleton.pose(states).markers
    eyes = (markers.min(1) + markers.max(1)) / 2 - _DISTANCE * skeleton.height * ahead
    lens = np.full(2, SIDE * _DISTANCE / _FRAMED), np.full(2, (SIDE - 1) / 2)
    rotations = np.stack([right, np.cross(ahead, right), ahead], 1)
    return states, Camera((SIDE, SIDE), *lens, rotations=rotations, positions=eyes)
