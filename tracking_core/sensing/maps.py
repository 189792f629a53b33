"""Reading stacks of small pictures between their pixels."""

import numpy as np

from ..arrays import Floats, Ints


def bilinear(maps: np.ndarray, rows: Ints, places: Floats) -> tuple[Floats, Floats]:
    """Values (N, P, ...) of `maps[rows]` at `places` (N, P, 2), and their derivatives (N, P, ..., 2) by x and y.

    `maps` is (S, H, W, ...) and `rows` is (N,). Places beyond the edge read the edge.
    """
    _, height, width, *channels = maps.shape
    held = np.clip(places.astype(np.float32), 0, np.array([width, height], np.float32) - np.float32(1.001))
    cells = held.astype(np.intp)
    across, down = np.moveaxis(held - cells.astype(np.float32), -1, 0).reshape(
        2, *cells.shape[:2], *[1] * len(channels)
    )
    first = (rows[:, None] * height + cells[..., 1]) * width + cells[..., 0]
    corners = first + np.array([0, 1, width, width + 1])[:, None, None]
    top_left, top_right, low_left, low_right = maps.reshape(-1, *channels).take(corners, 0).astype(np.float32)
    top_slope, low_slope = top_right - top_left, low_right - low_left
    top = top_left + across * top_slope
    fall = low_left + across * low_slope - top
    return top + down * fall, np.stack([top_slope + down * (low_slope - top_slope), fall], -1)
