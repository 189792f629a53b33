"""Undoing the detector's sudden exchanges of left and right, which would mislead any comparison between views."""

import numpy as np

from ..observations import MIRRORED_KEYPOINTS, Keypoints

_DOUBT = 0.5  # the cost of overruling the detector for a second, against a jump of the whole body's spread


def with_steady_sides(keypoints: Keypoints) -> Keypoints:
    """The same keypoints, mirrored on the stretches where that makes the motion continuous (Viterbi's algorithm)."""
    rows = np.flatnonzero(keypoints.found)
    pixels, weights = keypoints.pixels[rows], keypoints.confidence[rows]
    centred = pixels - np.einsum("tk,tkc->tc", weights / weights.sum(1, keepdims=True), pixels)[:, None]
    spreads = np.average(np.linalg.norm(centred, axis=-1), 1, weights) + 1e-6
    steps = np.diff(keypoints.times[rows])

    def jumps(order: np.ndarray) -> np.ndarray:
        both = weights[:-1] * weights[1:, order] + 1e-9
        return np.average(np.linalg.norm(centred[:-1] - centred[1:, order], axis=-1), 1, both) / spreads[1:]

    # What it costs to change between keeping and mirroring, over carrying on. After a gap, nothing is known.
    changes = (jumps(MIRRORED_KEYPOINTS) - jumps(np.arange(len(MIRRORED_KEYPOINTS)))) * (steps < 0.21)
    keep, mirror, changed = 0.0, 0.0, []
    for change, step in zip(changes.tolist(), steps.tolist(), strict=True):
        changed.append((mirror + change < keep, keep + change < mirror))
        keep, mirror = min(keep, mirror + change), min(mirror, keep + change) + _DOUBT * step
    states = [mirror < keep]
    for choices in reversed(changed):
        states.append(states[-1] != choices[states[-1]])
    mirrored = np.zeros(len(keypoints.times), bool)
    mirrored[rows] = states[::-1]

    def mended(values: np.ndarray, signs: tuple[int, ...] | int = 1) -> np.ndarray:
        values = values.copy()
        values[mirrored] = values[mirrored][:, MIRRORED_KEYPOINTS] * signs
        return values

    relative = None if keypoints.relative is None else mended(keypoints.relative, (1, 1, -1))
    return Keypoints(keypoints.times, mended(keypoints.pixels), mended(keypoints.confidence), relative)
