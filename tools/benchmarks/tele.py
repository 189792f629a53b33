"""Walks towards and away from the camera through a longer lens: the middle of the picture, cut out."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .common import Bench, Figures
from .copies import cropped
from .runs import track

_RUNS = (("walk", 1), ("walk", 1.3), ("walk", 1.6), ("walk", 2), ("occluded", 1.3), ("jumps", 1.3))


def tele_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    rows = {}
    for take, zoom in _RUNS:
        margin = (1 - 1 / zoom) / 2
        with tempfile.TemporaryDirectory() as scratch:
            video = cropped(bench.takes / take / "cam1.mp4", Path(scratch, "a.mp4"), [margin] * 2 + [1 - margin] * 2)
            track([video, f"--height={bench.heights(take)[0]}", "-o", f"{scratch}/out.bvh", *extra])
            times, joints = bench.scorer.read_bvh(f"{scratch}/out.bvh")
        figures, truth = bench.score(take, times, joints), bench.scorer.read_truth(bench.takes / take, 0)
        ours, true = (np.linalg.norm(each.mean(1) - each[0].mean(0), axis=1).max() for each in (joints, truth))
        rows[f"{take}, {zoom} times"] = {"travel_pct": 100 * (ours / true - 1)} | {
            name: figures[name] for name in ("pose_mm", "world_mm", "tilt_deg")
        }
    return rows
