"""Hands, head and face beside the baseline: python -m limber.tools.benchmarks.acting

Further options go to `limber track`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from .common import Bench, Figures, mean, print_table

_RECIPE = Path(__file__).with_suffix(".toml")
# As the renderer has them: how far each finger curls and how far they spread; and seven expressions.
_HAND_SHAPES = np.array([
    (0, 0, 1, 1, 0, 0.8), (0.1, 1, 1, 1, 0, 0.9), (0, 0, 0, 1, 1, 0.7), (1, 0, 0, 0, 0.9, 0.8), (1, 0, 0, 0, 0, 0.5),
    (0.4, 0.35, 0.35, 0.35, 0.35, 0), (0.6, 0.1, 0.65, 0.1, 0, 0.7), (0.9, 0.55, 1, 1, 1, 0),
    (0.3, 0.1, 0.4, 0.7, 0.9, 0.3), (0.2, 0.75, 0.75, 0.75, 0.75, 0.9), (0.8, 0, 0.1, 0.8, 0.1, 0.4),
])  # fmt: skip
_EXPRESSIONS = {
    "mouthSmileLeft": (0, 1, 0, 0.2, 0, 0.9, 0), "mouthSmileRight": (0, 0.3, 0, 1, 0, 0.9, 0),
    "mouthPucker": (0, 0, 0.9, 0, 0, 0, 1),
    "browOuterUpLeft": (0, 0, 1, 0, 0, 0, 0.4), "browOuterUpRight": (0, 0, 0.9, 0.8, 0, 0, 0),
    "browDownLeft": (0, 0, 0, 0, 0.9, 0.7, 0), "browDownRight": (0, 0, 0, 0, 0.9, 0.7, 0),
}  # fmt: skip


def render(bench: Bench, avatars: Path, folder: Path) -> None:
    """It needs what the benchmark's renderer needs, and VALID's avatars with their shape keys."""
    from ..training.heads import avatar_shapes

    renderer, plain = bench.tool("render"), bench.tool("actor").Avatar

    def avatar(path: Path, with_shapes: bool) -> Any:
        loaded = plain(path, with_shapes)
        loaded.shapes = avatar_shapes(loaded, np.random.default_rng(len(loaded.points)))
        return loaded

    gl = renderer.moderngl.create_context(standalone=True, backend="egl")
    gl.enable(renderer.moderngl.DEPTH_TEST)
    other_acting = patch.multiple(bench.tool("acting"), HAND_SHAPES=_HAND_SHAPES, EXPRESSIONS=_EXPRESSIONS)
    with other_acting, patch.object(renderer, "Avatar", avatar):
        for name, take in tomllib.loads(_RECIPE.read_text()).items():
            renderer.render_take(gl, name, take, bench.shared / "bench", avatars, folder / name)


def track(*arguments: object) -> None:
    subprocess.run(
        [sys.executable, "-m", "limber.addon.capture", "track", *map(str, arguments)],
        check=True,
        stdout=subprocess.DEVNULL,
    )


def _scored(bench: Bench, take: Path, cameras: int, extra: list[str]) -> Figures:
    height = np.load(take / "truth.npz")["heights"][0]
    with tempfile.TemporaryDirectory() as scratch:
        bvh, face = Path(scratch, "take.bvh"), Path(scratch, "take.face.csv")
        track(*sorted(take.glob("cam*.mp4"))[:cameras], "--height", height, "-o", bvh, "-o", face, *extra)
        return dict(bench.tool("score_acting").score_files(take, bvh, face))


def acting_table(bench: Bench, takes: list[Path], extra: list[str]) -> dict[str, Figures]:
    rows = {take.name: _scored(bench, take, 1, extra) for take in takes}
    rows["mean"] = mean(list(rows.values()))
    for take in (take for take in takes if (take / "cam2.mp4").exists()):
        rows[f"{take.name}, from both"] = _scored(bench, take, 2, extra)
    if bench.peer:
        runs = (
            subprocess.run(
                [bench.peer, bench.shared / "bench/tools/peer_acting.py", take], capture_output=True, check=True
            )
            for take in takes
        )
        figures = mean([json.loads(run.stdout.splitlines()[-1]) for run in runs])
        rows["baseline"] = {name: figures[name] for name in rows["mean"]}
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--shared", type=Path, default=Path(__file__).resolve().parents[3] / "shared")
    parser.add_argument("--kept-aside", type=Path, metavar="FOLDER", help="score the takes of acting.toml in it")
    parser.add_argument("--render", type=Path, metavar="AVATARS", help="only render those takes")
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="a checkout of TemugeB/handpose3d; needs --peer")
    parser.add_argument("--peer", type=Path, metavar="PYTHON", help="run the baseline with it")
    options, extra = parser.parse_known_args()
    bench = Bench(options.shared, options.shared / "bench" / "takes", options.peer)
    if options.render:
        render(bench, options.render, options.kept_aside)
    elif options.real:
        from .real_hands import real_table

        print_table("handpose3d", real_table(bench, options.real, track))
    else:
        takes = (
            sorted(options.kept_aside.iterdir())
            if options.kept_aside
            else [bench.takes / "talk", bench.takes / "gestures"]
        )
        print_table("acting", acting_table(bench, takes, extra))


if __name__ == "__main__":
    main()
