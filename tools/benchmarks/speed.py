"""Whole processes on real clips, in turn with the baseline's. These need --peer, and most clips need --clips."""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from limber.addon.capture.media.footage import probe

from .common import Bench, Figures
from .runs import run_baseline, track

_SHARED = ("clips/sports2d_demo.mp4", "clips/bodypose3d_cam0.mp4", "lab_one/cam01.mp4", "home/*.mp4")
_FETCHED = ("tennis.mp4", "basketball.mp4", "followed.mp4", "drinking.avi", "dance.mp4")  # see real.toml
_ACTED = ("signing.mp4", "talking.mp4", "face.mp4", "dance.mp4")
# Holistic alone, as `peer_acting.py` runs it.
_HOLISTIC = """
import sys, cv2, mediapipe
video = cv2.VideoCapture(sys.argv[1])
with mediapipe.solutions.holistic.Holistic() as holistic:
    while (image := video.read()[1]) is not None:
        holistic.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
print("{}")
"""


def speed_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    clips = [path for pattern in _SHARED for path in sorted((bench.shared / "real").glob(pattern))]
    clips += [bench.clips / name for name in _FETCHED] if bench.clips else []
    return _compared(bench, clips, ["--no-hands", "--no-face", *extra], [str(bench.shared / "bench/tools/peer.py")])


def acting_speed_table(bench: Bench, extra: Sequence[str]) -> dict[str, Figures]:
    clips = [bench.takes / name / "cam1.mp4" for name in ("talk", "gestures")]
    clips += [bench.clips / name for name in _ACTED] if bench.clips else []
    return _compared(bench, clips, extra, ["-c", _HOLISTIC])


def _compared(bench: Bench, clips: Sequence[Path], options: Sequence[str], peer: list[str]) -> dict[str, Figures]:
    rows = {}
    for clip in clips:
        if not (baseline := run_baseline([*peer, str(clip)], bench.peer)):
            sys.exit("give --peer")
        with TemporaryDirectory() as scratch:
            ours, theirs = track([clip, "-o", Path(scratch, "out.bvh"), *options]), baseline[1]["wall_s"]
        name = f"{clip.parent.name}/{clip.stem}" if clip.stem.startswith("cam") else clip.stem
        rows[name] = {"footage_s": probe(clip).duration, **ours, "baseline_s": theirs, "ratio": ours["wall_s"] / theirs}
    ratios = [row["ratio"] for row in rows.values()]
    return rows | {"median": {"ratio": float(np.median(ratios))}, "worst": {"ratio": max(ratios)}}
