"""Speed against accuracy, in one table. It imports nothing heavy, as Blender reads it when the add-on is enabled."""

from typing import NamedTuple


class Search(NamedTuple):
    tracker: str = "mht"  # one of `filtering.TRACKERS`
    modes: int = 10

    @property
    def keeps_several(self) -> bool:
        """Whether there is room for a hypothesis beside the best."""
        return self.modes > 1 and self.tracker != "kalman"


class Preset(NamedTuple):
    stride: int  # The detector looks at one frame in this many, while no limb is faster than `calm`.
    calm: float  # crops a second
    pictures: bool  # whether silhouettes and registration are used, unless the user says
    mask_every: int  # frames; a mask makes the network a quarter slower
    filter_every: int  # frames; the refinement fills in those between
    stereo_every: int  # frames
    # Iterations of the refinement, for each kind of source.
    keypoint_iterations: int
    picture_iterations: int
    template_iterations: int
    depth_iterations: tuple[int, int]  # on a few points, and then on all


PRESETS = {
    "fast": Preset(3, 1.8, False, 6, 3, 3, 3, 2, 1, (5, 0)),
    "balanced": Preset(2, 1.5, True, 8, 3, 2, 4, 2, 4, (5, 2)),
    "best": Preset(1, 0.0, True, 1, 1, 1, 25, 6, 12, (8, 8)),
}
