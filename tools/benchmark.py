"""Print Limber's errors and times beside the baseline's: python tools/benchmark.py [SET ...] [limber track's options]

Limber must be installed in this Python. Times are of whole processes, with no cached detections without --cache.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.builds import build_table
from benchmarks.common import Bench, print_table
from benchmarks.filters import figure_table, leg_swap_table, split_table, tracker_table
from benchmarks.lab import lab_table
from benchmarks.live import live_table
from benchmarks.locator import locator_table
from benchmarks.real import real_table
from benchmarks.runs import SETS, run_set
from benchmarks.speed import acting_speed_table, speed_table
from benchmarks.tele import tele_table
from benchmarks.unaided import unaided_table

# Those that need more than sets.toml can say.
TABLES = {
    "builds": build_table,
    "trackers": tracker_table,
    "leg-swaps": leg_swap_table,
    "figure": figure_table,
    "split": split_table,
    "lab": lab_table,
    "real": real_table,
    "live": live_table,
    "tele": tele_table,
    "speed": speed_table,
    "acting-speed": acting_speed_table,
    "locator": locator_table,
    "no-detector": unaided_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "sets", nargs="*", default=["one-camera"], help=f"all, or any of: {', '.join([*SETS, *TABLES])}"
    )
    parser.add_argument("--shared", type=Path, default=Path(__file__).resolve().parents[2] / "shared")
    parser.add_argument("--takes", type=lambda text: text.split(","), help="these takes, in place of the set's")
    parser.add_argument("--takes-folder", type=Path, help="look for takes here, for ones you rendered")
    parser.add_argument("--avatars", type=Path, default=Path(), help="more of VALID's avatars, to render `bodies`")
    parser.add_argument("--clips", type=Path, help="the real clips that may not be passed on; see real.toml")
    parser.add_argument("--each", action="store_true", help="a row for every take")
    parser.add_argument("--peer", type=Path, metavar="PYTHON", help="run the baseline with it; results are remembered")
    options, extra = parser.parse_known_args()
    takes = options.takes_folder or options.shared / "bench" / "takes"
    bench = Bench(options.shared, takes, options.peer, options.avatars, options.clips)
    names = [*SETS, *TABLES] if options.sets == ["all"] else options.sets
    if unknown := set(names) - {*SETS, *TABLES}:
        parser.error(f"unknown set {min(unknown)!r}; choose from {', '.join([*SETS, *TABLES])}")
    for name in names:
        if name in TABLES:
            print_table(name, TABLES[name](bench, extra))
        else:
            runs = replace(SETS[name], takes=options.takes or SETS[name].takes)
            print_table(name, run_set(bench, runs, extra, options.each))


if __name__ == "__main__":
    main()
