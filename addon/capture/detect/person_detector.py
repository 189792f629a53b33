"""BlazePose's person detector: a square of the picture in, a crop for each person in it out."""

import numpy as np
from numpy.typing import NDArray

from .blazepose import Region
from .networks import Network

TILE_SIZE = 224
_LEAST_LOGIT = -0.8  # a probability of 0.3; the landmark network then confirms or rejects
_SAME_FACE = 0.3  # intersection over union


def _anchors() -> NDArray[np.float64]:
    """Centres (2254, 2) in pixels of the tile: three grids, with several anchors at each cell."""
    grids = []
    for stride, repeats in ((8, 2), (16, 2), (32, 6)):
        centres = np.arange(stride / 2, TILE_SIZE, stride)
        grids.append(np.repeat(np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2), repeats, 0))
    return np.concatenate(grids)


_ANCHORS = _anchors()


class PersonDetector:
    """Use one for each thread."""

    def __init__(self) -> None:
        self._network = Network("person_detector")

    def __call__(self, tile: NDArray[np.uint8], region: Region) -> list[Region]:
        """Where people are, the surest first, from the RGB pixels (224, 224, 3) of `region`."""
        boxes, logits = self._network(tile, -1, 1)
        rows = np.argsort(-logits[:, 0])[: np.count_nonzero(logits > _LEAST_LOGIT)]
        scores = 1 / (1 + np.exp(-logits[rows, 0]))
        # Six pairs each: the face's centre and size, then the hips, a point beyond the head, and the upper body.
        pairs = boxes[rows].reshape(-1, 6, 2)
        faces, sizes, points = pairs[:, 0] + _ANCHORS[rows], pairs[:, 1], pairs[:, 2:4] + _ANCHORS[rows, None]
        low, high, areas = faces - sizes / 2, faces + sizes / 2, sizes.prod(1)
        people, left = [], np.ones(len(rows), bool)
        while left.any():
            best = left.argmax()
            shared = np.clip(np.minimum(high, high[best]) - np.maximum(low, low[best]), 0, None).prod(1)
            same = left & (shared > _SAME_FACE * (areas + areas[best] - shared))
            same[best] = True
            hips, top = region.to_picture(np.average(points[same], 0, scores[same]) / TILE_SIZE)
            people.append(Region.around(hips, top))
            left &= ~same
        return people
