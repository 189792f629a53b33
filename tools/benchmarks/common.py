"""The benchmark's takes and scorer, and printing tables."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np

Figures = dict[str, float]


@dataclass(frozen=True)
class Bench:
    """Where the benchmark's material is."""

    shared: Path
    takes: Path
    peer: Path | None = None  # a Python that can run the baseline

    @property
    def scorer(self) -> ModuleType:
        if (tools := str(self.shared / "bench" / "tools")) not in sys.path:
            sys.path.append(tools)
        return importlib.import_module("score")

    def heights(self, take: str) -> list[float]:
        return list(np.load(self.takes / take / "truth.npz")["heights"])

    def score(
        self, take: str, times: np.ndarray, joints: np.ndarray, person: int = 0, absolute: bool = False, cut: float = 0
    ) -> Figures:
        """Figures for the scorer's joints (T, J, 3), of a run on a video with `cut` seconds gone from its start."""
        truth = self.scorer.read_truth(self.takes / take, person)[round(cut * self.scorer.FPS) :]
        return dict(self.scorer.score(self.scorer.resample(times, joints, len(truth)), truth, absolute))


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
