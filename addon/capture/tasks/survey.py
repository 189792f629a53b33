"""Asking the worker what some footage is like. Opening a long video takes seconds, for which Blender must not stall."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from ..media.footage_info import FootageInfo
from .progress import Status


@dataclass(frozen=True)
class Survey:
    videos: tuple[str, ...]
    fps: float  # of image sequences

    def perform(self, result: Path, tell: Callable[[Status], None]) -> None:
        from ..media.footage import probe

        result.write_text(json.dumps([asdict(probe(video, self.fps)) for video in self.videos]), "ascii")


def read_survey(path: Path) -> list[FootageInfo]:
    return [FootageInfo(**fields) for fields in json.loads(path.read_bytes())]
