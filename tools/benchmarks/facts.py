"""Things that are plain to see in a clip, as checks of its take. Each gives its measurement and whether that holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limber.tracking_core.body.anatomy import BONE_NAMES, angle_indices, both_sides, marker_indices
from limber.tracking_core.cameras.vanishing import tilt_of
from limber.tracking_core.rotations import unit
from limber.tracking_core.take import Take

Verdict = tuple[float, bool]
_MOMENT = 9  # frames


@dataclass(frozen=True)
class Facts:
    """Lengths are metres, and angles degrees."""

    take: Take
    warnings: Sequence[str]

    def alone(self) -> Verdict:
        others = sum("more person" in warning or "more people" in warning for warning in self.warnings)
        return others, not others

    def in_view(self) -> Verdict:
        seen = self.take.performances[0].seen.mean()
        return seen, seen >= 0.95

    def level(self) -> Verdict:
        roll = abs(np.degrees(tilt_of(self.take.views[0].camera.rotations[0, :, 2])[1]))
        return roll, roll < 4 and not self.take.views[0].camera.moves

    def hand_held(self) -> Verdict:
        return self.take.views[0].camera.moves, self.take.views[0].camera.moves

    def above_floor(self) -> Verdict:
        lowest = self._at(*both_sides("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle", "Ball"), "Head")[
            ..., 2
        ].min()
        return lowest, lowest > -0.05

    def starts_sitting(self) -> Verdict:
        return self._hips[:_MOMENT].mean(), bool(self._sitting[:_MOMENT].all())

    def stays_seated(self) -> Verdict:
        return self._sitting.mean(), self._sitting.mean() > 0.95

    def feet_on_floor(self) -> Verdict:
        highest = np.quantile(self._at(*both_sides("Heel", "Ball"))[..., 2].reshape(-1, 2, 2).min(2).max(1), 0.9)
        return highest, highest < 0.08

    def bends(self) -> Verdict:
        lean = self._lean[self._hips > 0.6].max(initial=0)
        return lean, lean > 50

    def stands(self) -> Verdict:
        return self._standing.mean(), self._standing.sum() >= _MOMENT

    def ends_standing(self) -> Verdict:
        return self._hips[-_MOMENT:].mean(), bool(self._standing[-_MOMENT:].all())

    def ends_lying(self) -> Verdict:
        hips = self._hips[-_MOMENT:].max()
        return hips, hips < 0.3 and np.abs(self._lean[-_MOMENT:] - 90).max() < 25

    def ends_on_back(self) -> Verdict:
        return self._facing_up, self._facing_up > 0.5

    def ends_face_down(self) -> Verdict:
        return self._facing_up, self._facing_up < -0.5

    def reaches_up(self) -> Verdict:
        """The right elbow's least bend while that wrist is above the head."""
        raised = self._at("RightWrist")[:, 0, 2] > self._at("Crown")[:, 0, 2]
        bend = np.degrees(
            self.take.performances[0].states[raised, angle_indices("RightElbowBend")[0]].min(initial=np.pi)
        )
        return bend, bend < 20

    def is_on_the_right(self) -> Verdict:
        across = self._across(*both_sides("Hip"))[..., 0].min()
        return across, across > 0.5

    def no_legs_in_view(self) -> Verdict:
        share = (np.abs(self._across(*both_sides("Knee", "Ankle")) - 0.5) < 0.5).all(-1).mean()
        return share, share < 0.05

    def cup_at_mouth(self) -> Verdict:
        """The furthest that a wrist is from the head, while it is as high as the shoulders."""
        wrists, head = self._at(*both_sides("Wrist")), self._at("Head")
        raised = wrists[..., 2] > self._at(*both_sides("Shoulder"))[..., 2] - 0.03
        furthest = np.linalg.norm(wrists - head, axis=-1)[raised].max(initial=0)
        return furthest, raised.sum() > 2 * _MOMENT and furthest < 0.3

    def _at(self, *markers: str) -> np.ndarray:
        performance = self.take.performances[0]
        return performance.skeleton.pose(performance.states).markers[:, marker_indices(*markers)]

    def _across(self, *markers: str) -> np.ndarray:
        """Where they are, as shares of the picture."""
        camera = self.take.views[0].camera
        return camera.project(self._at(*markers), np.arange(len(self.take.times))) / camera.size

    @property
    def _hips(self) -> np.ndarray:
        return self.take.performances[0].states[:, 2]

    @property
    def _lean(self) -> np.ndarray:
        trunk = unit(self._at(*both_sides("Shoulder")).mean(1) - self._at(*both_sides("Hip")).mean(1))
        return np.degrees(np.arccos(trunk[:, 2]))

    @property
    def _standing(self) -> np.ndarray:
        return (self._lean < 25) & (self._hips > 0.78)

    @property
    def _sitting(self) -> np.ndarray:
        thighs = unit(self._at(*both_sides("Knee")) - self._at(*both_sides("Hip")))[..., 2].mean(1)
        return (np.abs(thighs) < np.sin(np.radians(40))) & (self._hips > 0.3) & (self._hips < 0.75)

    @property
    def _facing_up(self) -> float:
        performance = self.take.performances[0]
        chest = performance.skeleton.pose(performance.states[-_MOMENT:]).rotations[:, BONE_NAMES.index("Spine2")]
        return float(-chest[:, 2, 1].mean())
