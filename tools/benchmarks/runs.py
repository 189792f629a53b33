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
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np

from limber.addon.capture.cache import default_folder
from limber.addon.capture.take_file import read_take_file

from .common import Bench, Figures, mean

_BASELINES = default_folder() / "baseline.json"


@dataclass(frozen=True)
class RunSet:
    takes: list[str]
    cameras: int = 1
    options: str = ""
    variants: dict[str, str] = field(default_factory=lambda: {"Limber": ""})
    baseline: bool = True
    recut: list[tuple[float, int]] = field(default_factory=list)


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
    return timed([sys.executable, "-m", "limber.addon.capture", "track", "--no-cache", *arguments])[1]


def run_set(bench: Bench, runs: RunSet, extra: Sequence[str], peer: Path | None, each: bool) -> dict[str, Figures]:
    """A row for each variant and person, and one for the baseline; with `each`, one for every take too."""
    results: dict[str, dict[str, Figures]] = {}
    for take in runs.takes:
        for variant, options in runs.variants.items():
            words = [word.format(take=bench.takes / take) for word in shlex.split(f"{runs.options} {options}")]
            people = _run_take(bench, runs, take, [*words, *extra])
            for person, figures in enumerate(people, 1):
                results.setdefault(variant if len(people) == 1 else f"{variant}, person {person}", {})[take] = figures
        if runs.baseline and (figures := _baseline(bench, take, runs.cameras, peer)):
            results.setdefault("baseline", {})[take] = figures
    rows = {}
    for label, takes in results.items():
        rows |= {f"{label}: {take}": figures for take, figures in takes.items() if each and len(runs.takes) > 1}
        if len(takes) == len(runs.takes):
            rows[label] = mean(list(takes.values()))
    return rows


def _run_take(bench: Bench, runs: RunSet, take: str, options: list[str]) -> list[Figures]:
    """Figures for each person of the truth."""
    videos = [bench.takes / take / f"cam{number + 1}.mp4" for number in range(runs.cameras)]
    heights, order = bench.heights(take), _left_to_right(bench, take)
    options += [f"--height={heights[person]:.3f}" for person in order] + [f"--people={len(order)}"]
    with tempfile.TemporaryDirectory() as scratch:
        videos = [_recut(video, Path(scratch), *cut) for video, cut in zip(videos, runs.recut, strict=False)] or videos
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


def _left_to_right(bench: Bench, take: str) -> list[int]:
    """The truth's people in the order in which a user would give their heights."""
    truth = np.load(bench.takes / take / "truth.npz")
    seen = truth["joints"][:, 0].mean(1) @ truth["camera_rotations"][0, 0].T + truth["camera_translations"][0, 0]
    return [int(person) for person in np.argsort(seen[:, 0] / seen[:, 2])]


def _recut(video: Path, folder: Path, cut: float, fps: int) -> Path:
    """A copy that starts `cut` seconds later. Frames between the original's are blended, as a long exposure would."""
    with av.open(video) as source, av.open(folder / video.name, "w") as copy:
        original = source.streams.video[0]
        stream = copy.add_stream(
            "libx264", fps, {"crf": "14", "preset": "veryfast"}, width=original.width, height=original.height
        )
        count, before = 0, None
        for index, picture in enumerate(source.decode(original)):
            now = picture.to_ndarray(format="rgb24").astype(np.float32)
            while (early := index - (cut + count / fps) * float(original.average_rate or 0)) > -1e-6:
                blend = now if before is None else now + early * (before - now)
                copy.mux(stream.encode(av.VideoFrame.from_ndarray(np.rint(blend).astype(np.uint8))))
                count += 1
            before = now
        copy.mux(stream.encode())
    return folder / video.name


def _baseline(bench: Bench, take: str, cameras: int, peer: Path | None) -> Figures | None:
    """Run the baseline if its Python is given; otherwise, what it last gave on this machine."""
    known = json.loads(_BASELINES.read_text()) if _BASELINES.exists() else {}
    key = f"{(bench.takes / take).resolve()} {cameras}"
    if peer:
        output, times = timed(
            [peer, "-B", bench.shared / "bench/tools/peer.py", bench.takes / take, f"--cameras={cameras}"]
        )
        known[key] = {
            name: value for name, value in json.loads(output).items() if name not in ("frames", "seconds")
        } | times
        _BASELINES.parent.mkdir(parents=True, exist_ok=True)
        _BASELINES.write_text(json.dumps(known))
    return known.get(key)
