"""What `limber live` shows while the benchmark's videos play at their true speed."""

import re
import sys
import tempfile
from collections.abc import Sequence

from .common import Bench, Figures, mean
from .runs import SETS, timed

_LIVE = (sys.executable, "-m", "limber.addon.capture", "live")
_PACE = ("poses_a_second", "latency_ms", "latency_99_ms")


def live_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    rows = {take: _played(bench, take, extra) for take in SETS["one-camera"].takes}
    rows["one-camera"] = mean(list(rows.values()))
    acted = {take: _played(bench, take, extra) for take in ("talk", "gestures")}
    return rows | {take: {name: figures[name] for name in _PACE} for take, figures in acted.items()}


def _played(bench: Bench, take: str, extra: Sequence[str]) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        options = [f"--height={bench.heights(take)[0]}", "-o", f"{scratch}/shown.bvh", *extra]
        said = timed([*_LIVE, bench.takes / take / "cam1.mp4", *options])[0]
        figures = bench.score(take, *bench.scorer.read_bvh(f"{scratch}/shown.bvh"))
    pace = dict(zip(_PACE, map(float, re.findall(r"([\d.]+) (?:poses|ms)", said)), strict=True))
    return {name: figures[name] for name in ("pose_mm", "world_mm", "shake", "slide_cm_s", "lost_pct")} | pace
