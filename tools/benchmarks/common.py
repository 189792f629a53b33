"""The benchmark's takes and scorer, and printing tables."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np

Figures = dict[str, float]

_BONES = np.array([0, 1, 3, 4, 6, 7, 9, 10])  # the scorer's joints at which an upper or a lower limb begins


@dataclass(frozen=True)
class Bench:
    """Where the benchmark's material is."""

    shared: Path
    takes: Path
    peer: Path | None = None  # a Python that can run the baseline
    avatars: Path = Path()  # more of VALID's, for rendering
    clips: Path | None = None  # real clips that may not be passed on

    @property
    def scorer(self) -> ModuleType:
        return self.tool("score")

    def tool(self, name: str) -> ModuleType:
        if (tools := str(self.shared / "bench" / "tools")) not in sys.path:
            sys.path.append(tools)
        return importlib.import_module(name)

    def heights(self, take: str) -> list[float]:
        return list(np.load(self.takes / take / "truth.npz")["heights"])

    def score(
        self, take: str, times: np.ndarray, joints: np.ndarray, person: int = 0, absolute: bool = False, cut: float = 0
    ) -> Figures:
        """Figures for the scorer's joints (T, J, 3), of a run on a video with `cut` seconds gone from its start."""
        truth = self.scorer.read_truth(self.takes / take, person)[round(cut * self.scorer.FPS) :]
        found = self.scorer.resample(times, joints, len(truth))
        ours, true = (np.linalg.norm(each[0, _BONES + 1] - each[0, _BONES], axis=1) for each in (found, truth))
        return dict(self.scorer.score(found, truth, absolute)) | {"lengths_pct": 100 * np.abs(ours / true - 1).mean()}


def mean(rows: Sequence[Figures]) -> Figures:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def print_table(title: str, rows: Mapping[str, Figures]) -> None:
    """Print in Markdown, with a column for each figure that any row has."""
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    cells = [[title, *names]]
    cells += [[label, *(_number(row[name]) if name in row else "" for name in names)] for label, row in rows.items()]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(*("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells), "", sep="\n", flush=True)


def _number(value: float) -> str:
    return f"{value:.2f}" if abs(value) < 1 else f"{value:.1f}"
