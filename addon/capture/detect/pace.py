"""Which frames the networks look at."""

from typing import NamedTuple

from ....tracking_core.learned.features import RATE
from ..media.footage import take_frame
from ..media.frame import Frame

_SLOWEST_TO_THIN = 22  # frames a second
_SLACK = 0.012  # seconds


class Pace(NamedTuple):
    """While nobody's limbs are faster than `calm`, in crops a second, only one frame in `stride` is looked at.

    Every other one of those is a key frame, which has to wait for the last. The rest are filled in afterwards, with
    better crops and all at once.
    """

    stride: int = 1
    calm: float = 0.0
    mask_every: int = 0  # frames; 0 for none
    hypotheses: bool = True  # whether a body that is held badly is tried in other crops

    @property
    def calm_for_keys(self) -> float:
        """A crop that is placed from the last key frame is good enough for faster motion than a stride is."""
        return 1.6 * self.calm

    def is_due(self, frame: Frame) -> bool:
        """Whether it is looked at however calm everyone is. These are the frames that registration reads."""
        return frame.info.fps < _SLOWEST_TO_THIN or take_frame(frame.info, frame.index) % self.stride == 0

    def is_key(self, frame: Frame, since: float, calm: bool) -> bool:
        """`since` is the seconds from the last key frame."""
        if calm:
            return since > 2 * self.stride / RATE - _SLACK and self.is_due(frame)
        return since > 2 / RATE - _SLACK

    def has_mask(self, frame: Frame) -> bool:
        every = self.mask_every
        return every > 0 and (every <= self.stride or take_frame(frame.info, frame.index) % every == 0)
