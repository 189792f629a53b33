"""Small pictures of the people in a piece of footage, for registration.

They are cut while the detector has each frame at hand, which saves decoding it again. A crop depends only on its frame
and that frame's keypoints, so one that was not kept, or whose keypoints came from the cache, is cut alike later.
"""

import heapq
from collections.abc import Iterator, Mapping

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.passes.sources.registration import CROP_SIDE, Crop
from .footage import Footage, take_frame
from .frame import Frame

Square = tuple[int, int, int]  # left, top and side, in pixels

_MARGIN = 1.25  # Keypoints end at the eyes and within the hands.
_LEAST_SIDE = 32


def square_about(pixels: Floats, confidence: Floats) -> Square:
    """The part of the picture that holds a person, from their keypoints (K, 2) and (K,)."""
    read = pixels[confidence > 0].astype(np.float32)  # as they are stored
    low, high = read.min(0), read.max(0)
    side = max(round(_MARGIN * float((high - low).max())), _LEAST_SIDE)
    left, top = np.rint((low + high - side) / 2).astype(int).tolist()
    return left, top, side


class Crops:
    def __init__(self, footage: Footage, stride: int, room: int) -> None:
        """For every `stride`-th frame of a take. At most `room` crops are kept."""
        self._footage, self._stride, self._room = footage, stride, room
        self._kept: dict[tuple[int, Square], Crop] = {}

    def is_due(self, index: int) -> bool:
        return take_frame(self._footage.info, index) % self._stride == 0

    def keep(self, frame: Frame, pixels: Floats, confidence: Floats) -> None:
        """Cut out the person with these keypoints for later, if there is room. Any thread may call it."""
        if self.is_due(frame.index) and len(self._kept) < self._room:
            square = square_about(pixels, confidence)
            self._kept[frame.index, square] = _cut(frame, square)

    def take(self, squares: Mapping[int, Square]) -> Iterator[tuple[int, Crop]]:
        """The crops of `squares`, by the rising indices of their frames. Those of damaged frames are left out."""
        kept = [(index, self._kept.pop((index, at))) for index, at in squares.items() if (index, at) in self._kept]
        missing = np.array(sorted(squares.keys() - dict(kept).keys()))
        frames = self._footage.frames(missing) if len(missing) else ()
        fresh = ((frame.index, _cut(frame, squares[frame.index])) for frame in frames)
        return heapq.merge(kept, fresh, key=lambda item: item[0])


def _cut(frame: Frame, square: Square) -> Crop:
    left, top, side = square
    to_picture = np.array([[side / CROP_SIDE, 0, left], [0, side / CROP_SIDE, top]])
    return frame.sample(to_picture, CROP_SIDE, CROP_SIDE), to_picture
