"""When the body is held up, by what, and when it flies: the lifter's views of that, pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_opening, find_objects, gaussian_filter1d, label

from ..arrays import Bools, Floats
from ..body.anatomy import CONTACTS, marker_indices
from ..cameras.camera import Camera
from ..evidence.flight import GRAVITY
from ..learned.lifter import Lifted
from .placing import floor_contact

_HANDS = np.array([name.endswith("Wrist") for name in CONTACTS])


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
        trust = np.array([lifted.trust[:, None] for lifted in views.values()])
        chances = np.array([(lifted.still, lifted.grounded) for lifted in views.values()]).swapaxes(0, 1)
        still, grounded = (chances * trust).sum(1) / np.maximum(trust.sum(0), 1)
        still[:, _HANDS] *= grounded[:, _HANDS]  # A hand that is merely held still is no contact.
        view, lifted = max(views.items(), key=lambda item: item[1].trust.sum())
        ups = lifted.gaze_rotations(cameras[view], np.arange(len(still)))[..., 2]
        free = (np.maximum(still, grounded).max(1) < 0.25) & (lifted.trust > 0.9)
        airborne = _falling(free, (lifted.velocity * ups).sum(1) * height * rate, rate)
        grounded[:, ~_HANDS] += 0.5 * (1 - trust.max(0))  # Someone out of sight stays on the ground.
        on_floor, solid = floor_contact(cameras, views, height)
        return cls(still, grounded, on_floor, airborne, solid)

    @property
    def planted(self) -> Bools:
        return self.still > 0.5


def standing_still(lifted: Lifted) -> Floats:
    """(T,): 1 where for a second the person stays upright on one spot, with their feet together and flat."""
    ankles = lifted.points[:, marker_indices("LeftAnkle", "RightAnkle")]
    together = np.linalg.norm(ankles[:, 0] - ankles[:, 1], axis=1) < 0.2
    tall = -(ankles * lifted.up[:, None]).sum(-1).max(1) > 0.41  # body heights from the ankles up to the hips
    calm = (lifted.still[:, ~_HANDS].min(1) > 0.5) & (np.linalg.norm(lifted.velocity, axis=1) < 0.002)
    lasting = binary_opening(together & tall & calm, np.ones(31, bool))
    standing: Floats = gaussian_filter1d(1.0 * lasting, 5) * lifted.trust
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
