"""MediaPipe's detectors of palms and faces: a square of the picture in, a crop for each find out."""

import numpy as np

from ....tracking_core.arrays import Floats
from ..detect.blazepose import Region
from ..detect.networks import Network
from ..media.frame import Frame

_MOST = 4


class _Finder:
    def __init__(self, name: str, size: int, low: float) -> None:
        self._network, self._size, self._low = Network(name), size, low
        grids = [(np.arange(stride / 2, size, stride), repeats) for stride, repeats in ((8, 2), (16, 6))]
        self._anchors = np.concatenate(
            [np.repeat(np.stack(np.meshgrid(at, at), -1).reshape(-1, 2), repeats, 0) for at, repeats in grids]
        )

    def _find(self, frame: Frame, tile: Region) -> list[tuple[float, Floats]]:
        """The surest first: each box's side, and its centre and then its points (P, 2), all in the picture's pixels."""
        size = self._size
        boxes, logits = self._network(frame.sample(tile.matrix(size), size, size), self._low, 1)
        found: list[tuple[float, Floats]] = []
        for row in np.argsort(-logits[:, 0])[: np.count_nonzero(logits > -0.5)]:
            pairs = boxes[row].reshape(-1, 2)
            side = float(pairs[1].max()) * tile.side / size
            points = tile.to_picture((np.delete(pairs, 1, 0) + self._anchors[row]) / size)
            if all(np.linalg.norm(points[0] - other[0]) > 0.6 * side for _, other in found):
                found.append((side, points))
        return found[:_MOST]


class PalmFinder(_Finder):
    def __init__(self) -> None:
        super().__init__("palm_detector", 192, 0)

    def __call__(self, frame: Frame, tile: Region) -> list[Region]:
        regions = []
        for side, (centre, wrist, _, knuckle, *_) in self._find(frame, tile):
            x, y = knuckle - wrist
            upright = Region(centre, side, float(np.arctan2(x, -y)))
            regions.append(Region(upright.to_picture(np.array([0.5, 0])), 2.6 * side, upright.angle))
        return regions


class FaceFinder(_Finder):
    def __init__(self) -> None:
        super().__init__("face_detector", 128, -1)

    def __call__(self, frame: Frame, tile: Region) -> list[Region]:
        return [
            Region(centre, 1.5 * side, float(np.arctan2(*(left - right)[::-1])))
            for side, (centre, right, left, *_) in self._find(frame, tile)
        ]


def whole_picture(frame: Frame) -> Region:
    size = np.array([frame.info.width, frame.info.height])
    return Region((size - 1) / 2, float(size.max()), 0.0)
