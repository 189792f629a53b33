"""When the body is held up, by what, and when it flies: the lifter's views of that, pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_opening, find_objects, gaussian_filter1d, label

from ...arrays import Bools, Floats
from ...body.anatomy import CONTACT_HEIGHTS, IS_FOOT, marker_indices
from ...body.skeleton import Skeleton
from ...cameras.camera import Camera
from ...evidence.priors.contacts import CONTACT_MARKERS
from ...evidence.priors.flight import GRAVITY
from ...learned.lifter import Lifted
from .floor import floor_contact

_RESTS = 0.65  # the chance that a point which seems to rest on the floor does


@dataclass(frozen=True)
class Footing:
    still: Floats  # (T, CONTACTS): the chance that the point rests on something
    grounded: Floats  # (T, CONTACTS): the chance that it is as low as the support
    on_floor: Floats  # (T,): 1 where that support is the floor
    airborne: Bools  # (T,)
    solid: bool = True  # nothing goes below Z = 0; not so where a calibration's origin is above the floor

    CERTAIN = 2.0  # in `still`, for what the user has said: it outranks any chance

    @classmethod
    def only(cls, planted: Bools) -> "Footing":
        """Knowing just which contacts (T, CONTACTS) are planted."""
        return cls(0.9 * planted, 0.0 * planted, np.zeros(len(planted)), np.zeros(len(planted), bool), solid=False)

    @classmethod
    def of(cls, views: Mapping[int, Lifted], cameras: Sequence[Camera], rate: float, height: float) -> "Footing":
        presence = np.array([lifted.presence[:, None] for lifted in views.values()])
        chances = np.array([(lifted.still, lifted.grounded) for lifted in views.values()]).swapaxes(0, 1)
        still, grounded = (chances * presence).sum(1) / np.maximum(presence.sum(0), 1)
        still[:, ~IS_FOOT] *= grounded[:, ~IS_FOOT]  # A hand or a head that is merely held still is no contact.
        view, lifted = max(views.items(), key=lambda item: item[1].presence.sum())
        ups = lifted.gaze_rotations(cameras[view], np.arange(len(still)))[..., 2]
        free = (np.maximum(still, grounded).max(1) < 0.25) & (lifted.presence > 0.9)
        airborne = _falling(free, (lifted.velocity * ups).sum(1) * height * rate, rate)
        grounded[:, IS_FOOT] += 0.5 * (1 - presence.max(0))  # Someone out of sight stays on the ground.
        on_floor, solid = floor_contact(cameras, views, height)
        return cls(still, grounded, on_floor, airborne, solid)

    @classmethod
    def of_path(cls, skeleton: Skeleton, states: Floats, rate: float, has_floor: bool) -> "Footing":
        """Contacts where states (T, dof) have a point near the floor and nearly still."""
        count, points = len(states), skeleton.pose(states).markers[:, CONTACT_MARKERS] / skeleton.height
        later, earlier = (points[np.clip(np.arange(count) + shift, 0, count - 1)] for shift in (2, -2))
        speeds = np.linalg.norm(later - earlier, axis=-1) * rate / 4
        resting = _RESTS * (points[..., 2] - CONTACT_HEIGHTS < 0.035) * (speeds < 0.15) * has_floor
        return cls(resting, resting, np.full(count, 1.0 * has_floor), np.zeros(count, bool), solid=has_floor)

    @property
    def planted(self) -> Bools:
        return self.still > 0.5


def standing_still(lifted: Lifted) -> Floats:
    """(T,): 1 where for a second the person stays upright on one spot, with their feet together and flat."""
    ankles = lifted.points[:, marker_indices("LeftAnkle", "RightAnkle")]
    together = np.linalg.norm(ankles[:, 0] - ankles[:, 1], axis=1) < 0.2
    tall = -(ankles * lifted.up[:, None]).sum(-1).max(1) > 0.41  # body heights from the ankles up to the hips
    calm = (lifted.still[:, IS_FOOT].min(1) > 0.5) & (np.linalg.norm(lifted.velocity, axis=1) < 0.002)
    lasting = binary_opening(together & tall & calm, np.ones(31, bool))
    standing: Floats = gaussian_filter1d(1.0 * lasting, 5) * lifted.presence
    return standing


def _falling(free: Bools, climb: Floats, rate: float) -> Bools:
    """The inner frames of each `free` stretch over which the hips' `climb` (T,), in m/s, drops about as gravity has it.

    That tells a jump from hanging, from sitting with the feet up, and from slow motion.
    """
    falling = np.zeros(len(free), bool)
    for (stretch,) in find_objects(label(free)[0]):
        if len(speeds := climb[stretch]) >= 5:
            acceleration = np.polyfit(np.arange(len(speeds)) / rate, speeds, 1)[0]
            falling[stretch.start + 1 : stretch.stop - 1] = 0.5 < acceleration / GRAVITY[2] < 1.5
    return falling
