"""The take file: a result, with the observations, hypotheses and settings behind it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path, PureWindowsPath

import numpy as np

from ...tracking_core.body.prismatic import FigurePerformance
from ...tracking_core.errors import InputError
from ...tracking_core.take import Take
from .job import Job
from .media.footage_info import FootageInfo
from .store.records import build, reading, with_arrays, write_record
from .store.take_migrations import MIGRATIONS
from .store.take_schema import take_from, take_table

SUFFIX = ".limber"
VERSION = 2
_KIND = "Limber take"


@dataclass(frozen=True)
class TakeFile:
    take: Take
    footage: tuple[FootageInfo, ...]  # for each of the take's views
    job: Job
    figures: tuple[FigurePerformance, ...] = ()  # of a flat job, whose take has no performances

    def __post_init__(self) -> None:
        """Every key and export comes from a take file, so this is where a NaN is stopped."""
        arrays = [each.states for each in self.take.performances] + [each.states for each in self.figures]
        arrays += [part.states for each in self.take.performances for part in each.parts if part]
        arrays += [array for view in self.take.views for array in (view.camera.rotations, view.camera.positions)]
        if not all(np.isfinite(array).all() for array in arrays):
            raise InputError(f"{self.footage[0].path}: no usable motion could be solved from it")


def write_take_file(path: str | Path, take_file: TakeFile) -> None:
    path, content = Path(path), _with_paths(take_file, _absolute)
    about = {"footage": content.footage, "settings": content.job, "folder": str(path.absolute().parent)}
    write_record(path, _KIND, VERSION, take_table(content.take, content.figures) | about)


def _absolute(source: str) -> str:
    """One that is absolute on another platform stays as it is."""
    return source if source.startswith("/") or PureWindowsPath(source).is_absolute() else str(Path(source).absolute())


def read_take_file(path: str | Path) -> TakeFile:
    """Open a take file. Footage that has moved along with the file is found at its new place."""
    path = Path(path)
    with reading(path, _KIND, VERSION) as (version, record, arrays):
        table = with_arrays(record, arrays)
        for old in range(version, VERSION):
            table = MIGRATIONS[old](table)
        take, figures = take_from(table)
        footage = tuple(build(FootageInfo, table["footage"][view], {}) for view in range(len(take.views)))
        _check_footage(footage, take)
        job, written_in = build(Job, table["settings"], {}), str(table["folder"])
        content = TakeFile(take, footage, replace(job, flat=bool(figures)), figures)

    def relocated(source: str) -> str:
        # Compared as text, as the file may come from another platform.
        was, folder = (text.replace("\\", "/").rstrip("/").split("/") for text in (source, written_in))
        shared = next((i for i, pair in enumerate(zip_longest(was, folder)) if pair[0] != pair[1]), len(folder))
        moved = path.absolute().parent.joinpath(*[".."] * (len(folder) - shared), *was[shared:])
        return os.path.normpath(moved) if os.path.exists(moved) else source  # noqa: PTH110 - it never raises

    return _with_paths(content, relocated)


def _check_footage(footage: tuple[FootageInfo, ...], take: Take) -> None:
    numbers = [number for info in footage for number in (info.width, info.height, info.fps, info.duration)]
    if not all(0 < number < 1e9 for number in numbers) or footage[0].duration <= take.times[0]:
        raise ValueError("the footage is not the take's")


def _with_paths(content: TakeFile, change: Callable[[str], str]) -> TakeFile:
    views = tuple(replace(view, source=change(view.source)) for view in content.take.views)
    footage = tuple(replace(info, path=change(info.path)) for info in content.footage)
    return replace(
        content, take=replace(content.take, views=views), footage=footage, job=content.job.with_paths(change)
    )
