"""Errors and times on the short rendered takes in tests/takes, which come with the clone.

Arguments go to `limber track`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from benchmarks.common import print_table
from benchmarks.runs import track

from limber.addon.capture.take_file import read_take_file

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rendered import TAKES, videos, world_error

# The take, how many of its cameras, and further options. With a calibration, nothing is aligned for scoring.
_RUNS = {
    "one camera": ("dance", 1, []),
    "a moving camera": ("handheld", 1, []),
    "three cameras": ("dance", 3, ["--calibration", TAKES / "dance" / "calibration.toml"]),
    "depth": ("depth", 1, ["--calibration", TAKES / "depth/calibration.toml", "--depth", TAKES / "depth/cam1_depth"]),
}


def main() -> None:
    rows = {}
    for label, (name, cameras, options) in _RUNS.items():
        height = np.load(TAKES / name / "truth.npz")["heights"][0]
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out.limber")
            times = track([*videos(name, cameras), f"--height={height}", *options, "-o", out, *sys.argv[1:]])
            take = read_take_file(out).take
        error = world_error(name, take, aligned=not options)
        rows[label] = {"world_mm": 1000 * error, "footage_s": float(take.times[-1]), **times}
    print_table("small", rows)


if __name__ == "__main__":
    main()
