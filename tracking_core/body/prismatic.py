"""The scaled prismatic model (Morris and Rehg, 1998): a figure in the image plane, with no camera and no depth.

Each link has an angle and a length, and the length stands for foreshortening. A state is the hips' place (2), the
links' angles (L) and their lengths (L), in body heights and radians. Angles are clockwise on screen from the picture's
X axis, and not from the parent link, whose own angle means nothing while it points at the camera. A length may pass
through zero, which lets a limb swing past the camera's axis smoothly.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..take import Hypotheses
from .anatomy import SIDES


class Link(NamedTuple):
    name: str
    start: str  # joints
    end: str


_SIDED = (
    Link("Shoulder", "Neck", "Shoulder"),
    Link("Arm", "Shoulder", "Elbow"),
    Link("ForeArm", "Elbow", "Wrist"),
    Link("Hip", "Hips", "Hip"),
    Link("UpLeg", "Hip", "Knee"),
    Link("Leg", "Knee", "Ankle"),
    Link("Foot", "Ankle", "Toe"),
)
LINKS = (
    Link("Spine", "Hips", "Neck"),
    Link("Head", "Neck", "Head"),
    *(
        Link(side + name, start if start in ("Neck", "Hips") else side + start, side + end)
        for side in SIDES
        for name, start, end in _SIDED
    ),
)
# Link k ends at joint k + 1. Neck is midway between the shoulders, and Head between the ears.
JOINT_NAMES = ("Hips", *(link.end for link in LINKS))
STARTS = np.array([JOINT_NAMES.index(link.start) for link in LINKS])
PARENTS = STARTS - 1  # links; -1 at the hips
PLACE, ANGLES, LENGTHS = slice(0, 2), slice(2, 2 + len(LINKS)), slice(2 + len(LINKS), None)
DOF = 2 + 2 * len(LINKS)

_CHAINS = np.zeros((len(JOINT_NAMES), len(LINKS)))  # 1 for each link on the way from the hips to a joint
for _link, _start in enumerate(STARTS):
    _CHAINS[_link + 1] = _CHAINS[_start] + np.eye(len(LINKS))[_link]


@dataclass(frozen=True)
class PosedFigure:
    """N poses, in pixels."""

    states: Floats  # (N, dof)
    scale: float
    directions: Floats  # (N, L, 2)
    joints: Floats  # (N, J, 2)

    @property
    def joint_jacobians(self) -> Floats:
        """Derivatives (N, J, 2, dof) of the joints."""
        return self._jacobians(_CHAINS)

    def points(self, links: Ints, along: Floats, across: Floats) -> tuple[Floats, Floats]:
        """Pixels (N, R, 2) of points on links (R,), and their derivatives (N, R, 2, dof).

        `along` (R,) runs from 0 at a link's start to 1 at its end; `across` (R,) is in body heights, clockwise of it.
        """
        starts, ends = self.joints[:, STARTS[links]], self.joints[:, links + 1]
        offsets = self.scale * across[:, None] * _quarter_turned(self.directions[:, links])
        jacobians = self._jacobians(_CHAINS[STARTS[links]] + along[:, None] * np.eye(len(LINKS))[links])
        jacobians[:, np.arange(len(links)), :, ANGLES.start + links] += _quarter_turned(offsets).swapaxes(0, 1)
        return starts + along[:, None] * (ends - starts) + offsets, jacobians

    def _jacobians(self, shares: Floats) -> Floats:
        """Of points that are the hips plus `shares` (R, L) of each link."""
        by_angle = self.states[:, LENGTHS, None] * _quarter_turned(self.directions)
        by_links = np.concatenate([by_angle, self.directions], 1).swapaxes(1, 2)[:, None] * np.tile(shares, 2)[:, None]
        return self.scale * np.concatenate([np.broadcast_to(np.eye(2), (*by_links.shape[:3], 2)), by_links], 3)


@dataclass(frozen=True)
class Figure:
    """A body model."""

    scale: float  # pixels to a body height

    dof = DOF

    def pose(self, states: Floats) -> PosedFigure:
        directions = np.stack([np.cos(states[:, ANGLES]), np.sin(states[:, ANGLES])], -1)
        joints = self.scale * (states[:, None, PLACE] + _CHAINS @ (states[:, LENGTHS, None] * directions))
        return PosedFigure(states, self.scale, directions, joints)

    def step(self, states: Floats, steps: Floats) -> Floats:
        return states + steps

    def difference(self, states: Floats, origins: Floats) -> Floats:
        steps = states - origins
        steps[..., ANGLES] = (steps[..., ANGLES] + np.pi) % (2 * np.pi) - np.pi
        return steps

    def states_of(self, joints: Floats) -> Floats:
        """The states (N, dof) with these joints (N, J, 2) and no negative length. Angles never jump by a whole turn."""
        x, y = (joints[:, 1:] - joints[:, STARTS]).transpose(2, 0, 1) / self.scale
        return np.hstack([joints[:, 0] / self.scale, np.unwrap(np.arctan2(y, x), axis=0), np.hypot(x, y)])


@dataclass(frozen=True)
class FigurePerformance:
    """One person's figure through the T frames of a take."""

    figure: Figure
    states: Floats  # (T, dof), as `Figure.states_of` gives them: fit for keying
    seen: Bools  # (T,)
    hypotheses: Hypotheses


def _quarter_turned(vectors: Floats) -> Floats:
    return vectors[..., ::-1] * (-1, 1)
