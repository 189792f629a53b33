"""A figure that no detector knows, cut out of the footage by a matte or by the scene behind it."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from ....tracking_core.arrays import Floats, Ints
from ....tracking_core.errors import InputError
from ....tracking_core.learned.outlines import FRONT
from ....tracking_core.passes.starts.templates import MaskedView
from ....tracking_core.progress import Report
from ....tracking_core.sensing.backdrop import Backdrop
from ....tracking_core.sensing.outlines import Outline, Silhouettes
from ....tracking_core.sensing.pictures import Pictures
from ..media.footage import Footage
from ..media.frame import Frame
from ..media.matte import Matte, outline_about
from ..stage.inputs import Input

MAX_SECONDS = 3 * 60  # A crop of every frame is held in memory.
_MASK_SIDE, _CROP_SIDE, _RAYS = 640, 144, 160
_BACKDROP_FRAMES = 21


def masked_view(given: Input, matte: Matte | None, times: Floats, report: Report) -> MaskedView:
    """The figure's outlines, and crops about it, on those of the take's frames that show it."""
    footage, camera, indices = given.footage, given.camera, given.footage.nearest(times)
    if times[-1] - times[0] > MAX_SECONDS:
        raise InputError(
            f"{footage.info.path}: with no detector, the limit is {MAX_SECONDS // 60} minutes; track a shorter range"
        )
    if camera.moves:
        raise InputError(f"{footage.info.path}: with no detector, the camera must be fixed")
    in_step = np.abs(footage.times[indices] - times) < 0.4 * (times[1] - times[0])
    frames = dict(zip(indices[in_step].tolist(), np.flatnonzero(in_step).tolist(), strict=True))
    zoom = max(1.0, max(camera.size) / _MASK_SIDE)
    size = (round(camera.size[0] / zoom), round(camera.size[1] / zoom))
    outlines: dict[int, Outline] = {}
    crops, scales = {}, np.ones(len(times))
    for picture, mask in _masked(footage, matte, np.array(list(frames)), size):
        frame, covered = frames[picture.index], np.asarray(mask) > 127
        report(frame / len(times))
        if not covered.any():
            continue
        corners = zoom * np.array([np.flatnonzero(covered.any(axis))[[0, -1]] for axis in (0, 1)]).T
        if outline := outline_about(mask, camera.size, corners, _RAYS, with_gaps=True):
            step = (1.25 * np.ptp(corners, axis=0).max() + 8) / _CROP_SIDE
            to_picture = np.column_stack([step * np.eye(2), corners.mean(0) - step * _CROP_SIDE / 2])
            outlines[frame] = outline
            crops[frame] = picture.sample(to_picture, _CROP_SIDE, _CROP_SIDE), to_picture
            scales[frame] = zoom * np.sqrt(covered.sum() / FRONT)
    if len(outlines) < 3:
        cause = "the matte is empty" if matte else "nothing moves before a fixed background; give a matte"
        raise InputError(f"{footage.info.path}: {cause}")
    return MaskedView(camera, Pictures.of(crops, len(times)), Silhouettes.of(outlines, scales))


def check_start_is_shown(view: MaskedView, frame: int, start_pose: str) -> None:
    if view.silhouettes.rows[frame] < 0:
        raise InputError(f"{start_pose}: nothing stands out from the background at the pose's time")


def _masked(
    footage: Footage, matte: Matte | None, indices: Ints, size: tuple[int, int]
) -> Iterator[tuple[Frame, Image.Image]]:
    """Frames with their masks at `size`, from the matte or else from the scene behind."""
    if matte:
        masks, (index, mask) = matte.masks(indices), (-1, Image.new("L", size))
        for picture in footage.frames(indices):
            while index < picture.index:
                index, mask = next(masks, (len(footage.times), mask))
            if index == picture.index:
                yield picture, mask.resize(size, Image.Resampling.BILINEAR)
        return
    samples = np.unique(np.linspace(0, len(footage.times) - 1, _BACKDROP_FRAMES).astype(int))
    backdrop = Backdrop.of(np.array([picture.image(size) for picture in footage.frames(samples)]))
    for picture in footage.frames(indices):
        yield picture, Image.fromarray((255 * backdrop.chances(np.asarray(picture.image(size)))).astype(np.uint8))
