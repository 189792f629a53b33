"""The sets of sets.toml: whole `limber track` processes, scored and timed beside the baseline."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from limber.addon.capture.formats.calibration import read_calibration
from limber.addon.capture.store.cache import default_folder
from limber.addon.capture.take_file import read_take_file

from .common import Bench, Figures, mean
from .copies import copy_take
from .rendering import render

TRACK = (sys.executable, "-m", "limber.addon.capture", "track", "--no-cache")
_BASELINES = default_folder() / "baseline.json"


@dataclass(frozen=True)
class RunSet:
    takes: list[str]
    cameras: int = 1
    options: str = ""
    variants: dict[str, str] = field(default_factory=lambda: {"Limber": ""})
    baseline: bool = True
    recut: list[tuple[float, int]] = field(default_factory=list)
    distortion: list[float] = field(default_factory=list)
    sound: bool = False
    render: str = ""
    first_only: bool = False


SETS = {
    name: RunSet(**table) for name, table in tomllib.loads(Path(__file__).with_name("sets.toml").read_text()).items()
}


def timed(command: Sequence[str | Path]) -> tuple[str, Figures]:
    """A process's output, and its seconds on the clock and on all cores together."""
    before, start = os.times(), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    wall, after = time.perf_counter() - start, os.times()
    if done.returncode:
        sys.exit(f"{shlex.join(map(str, command))}\n{done.stderr}")
    return done.stdout, {"wall_s": wall, "cpu_s": sum(after[2:4]) - sum(before[2:4])}


def track(arguments: Sequence[str | Path]) -> Figures:
    return timed([*TRACK, *arguments])[1]


def run_set(bench: Bench, runs: RunSet, extra: Sequence[str], each: bool) -> dict[str, Figures]:
    """A row for each variant and person, and one for the baseline; with `each`, one for every take too."""
    bench = _rendered(bench, runs) if runs.render else bench
    results: dict[str, dict[str, Figures]] = {}
    for take in runs.takes:
        for variant, options in runs.variants.items():
            people = _run_take(bench, runs, take, [*shlex.split(f"{runs.options} {options}"), *extra])
            for person, figures in enumerate(people, 1):
                results.setdefault(variant if len(people) == 1 else f"{variant}, person {person}", {})[take] = figures
        if runs.baseline and (figures := _baseline(bench, take, runs.cameras)):
            results.setdefault("baseline", {})[take] = figures
    rows = {}
    for label, takes in results.items():
        rows |= {f"{label}: {take}": figures for take, figures in takes.items() if each and len(runs.takes) > 1}
        if len(takes) == len(runs.takes):
            rows[label] = mean(list(takes.values()))
    return rows


def _rendered(bench: Bench, runs: RunSet) -> Bench:
    """The set's own takes, rendered on first use, which needs what the benchmark's renderer needs."""
    recipe = Path(__file__).with_name(runs.render)
    folder = default_folder() / recipe.stem
    if missing := [take for take in runs.takes if not (folder / take / "truth.npz").exists()]:
        render(bench, recipe, folder, missing)
    return replace(bench, takes=folder)


def _run_take(bench: Bench, runs: RunSet, take: str, options: list[str]) -> list[Figures]:
    """Figures for each person of the truth."""
    heights, order = bench.heights(take), _left_to_right(bench, take)
    if runs.first_only and len(order) > 1:
        order, options = [0], [*options, "--subject", *map(str, _first_pixel(bench, take))]
    options += [f"--height={heights[person]:.3f}" for person in order] + [f"--people={len(order)}"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) if runs.recut else bench.takes / take
        if runs.recut:
            copy_take(bench.takes / take, folder, runs.recut, runs.distortion, runs.sound)
        videos = [folder / f"cam{number + 1}.mp4" for number in range(runs.cameras)]
        options = [option.format(take=folder) for option in options]
        times = track([*videos, "-o", f"{scratch}/out.bvh", "-o", f"{scratch}/out.limber", *options])
        if runs.recut:
            starts = [view.start for view in read_take_file(f"{scratch}/out.limber").take.views]
            errors = [
                abs(start - cut + runs.recut[0][0]) * fps for start, (cut, fps) in zip(starts, runs.recut, strict=True)
            ]
            times["offset_frames"] = max(errors)
        outputs = dict(zip(order, sorted(Path(scratch).glob("out*.bvh")), strict=True))
        cut = runs.recut[0][0] if runs.recut else 0
        return [
            bench.score(take, *bench.scorer.read_bvh(outputs[person]), person, "--calibration" in options, cut) | times
            for person in sorted(outputs)
        ]


def _first_pixel(bench: Bench, take: str) -> list[float]:
    """Of the first actor's neck, at the start."""
    camera = next(iter(read_calibration(bench.takes / take / "calibration.toml").values()))
    neck = np.load(bench.takes / take / "truth.npz")["joints"][0, :1, :1]
    return list(camera.project(neck, np.zeros(1, int)).ravel())


def _left_to_right(bench: Bench, take: str) -> list[int]:
    """The truth's people in the order in which a user would give their heights."""
    truth = np.load(bench.takes / take / "truth.npz")
    seen = truth["joints"][:, 0].mean(1) @ truth["camera_rotations"][0, 0].T + truth["camera_translations"][0, 0]
    return [int(person) for person in np.argsort(seen[:, 0] / seen[:, 2])]


def _baseline(bench: Bench, take: str, cameras: int) -> Figures | None:
    arguments = [str(bench.shared / "bench/tools/peer.py"), str((bench.takes / take).resolve()), f"--cameras={cameras}"]
    if remembered := run_baseline(arguments, bench.peer):
        return {name: value for name, value in remembered[0].items() if name not in ("frames", "seconds")} | remembered[
            1
        ]
    return None


def run_baseline(arguments: list[str], peer: Path | None) -> tuple[Any, Figures] | None:
    """The JSON that the baseline's Python prints, and its times. Without that Python, what it last gave here."""
    known, key = json.loads(_BASELINES.read_text()) if _BASELINES.exists() else {}, shlex.join(arguments)
    if peer:
        output, times = timed([peer, "-B", *arguments])
        known[key] = json.loads(output), times
        _BASELINES.parent.mkdir(parents=True, exist_ok=True)
        _BASELINES.write_text(json.dumps(known))
    return known.get(key)
