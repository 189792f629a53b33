"""Reading a network's feature map between its cells."""

import numpy as np

from ....tracking_core.arrays import Floats


def sample_map(features: Floats, places: Floats) -> Floats:
    """Features (N, C) of a square map (S, S, C) at places x, y (N, 2), in cells; beyond its edge, the edge's."""
    side = len(features)
    places = np.clip(places, 0, side - 1.001)
    first = places.astype(np.intp)
    shares = np.stack([1 - (places - first), places - first], -1).astype(np.float32)
    weights = (shares[:, 1, :, None] * shares[:, 0, None]).reshape(-1, 1, 4)
    corners = (first[:, 1:] * side + first[:, :1]) + [0, 1, side, side + 1]
    sampled: Floats = (weights @ features.reshape(side * side, -1).take(corners, 0))[:, 0]
    return sampled
