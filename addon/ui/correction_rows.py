"""The list of corrections on a tracked armature. One thing that the user did is one row, however many pins it makes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import bpy

from ...tracking_core.corrections import Correction

POSE = "pose"  # the kind of a row that holds its corrections in `pins`


def add_correction(stored: bpy.types.PropertyGroup, correction: Correction) -> None:
    """Add a row to the list. A pin or hypothesis takes the place of the one that it contradicts."""
    _withdraw(stored, correction)
    _write(stored.corrections.add(), correction)


def add_pose(stored: bpy.types.PropertyGroup, pins: Sequence[Correction]) -> None:
    """Add one row for the pins of one frame."""
    for pin in pins:
        _withdraw(stored, pin)
    row = stored.corrections.add()
    row.kind, row.first, row.last = POSE, pins[0].first, pins[0].last
    for pin in {(pin.kind, pin.target): pin for pin in pins}.values():
        _write(row.pins.add(), pin)


def add_saved(stored: bpy.types.PropertyGroup, corrections: Sequence[Correction]) -> None:
    """Add the rows for a take file's corrections, in which a pose is a run of pins on one frame."""
    for frame, run in groupby(corrections, lambda each: each.first if each.kind in ("place", "turn") else None):
        group = list(run)
        if frame is not None and len(group) > 1:
            add_pose(stored, group)
        else:
            for correction in group:
                add_correction(stored, correction)


def corrections_of(stored: bpy.types.PropertyGroup) -> list[Correction]:
    return [_read(part) for row in stored.corrections for part in (row.pins if row.kind == POSE else [row])]


def _withdraw(stored: bpy.types.PropertyGroup, new: Correction) -> None:
    def contradicted(row: bpy.types.PropertyGroup) -> bool:
        return bool(new.values) and row.kind == new.kind and replace(_read(row), values=new.values) == new

    for index, row in reversed(list(enumerate(stored.corrections))):
        for inner in reversed([inner for inner, pin in enumerate(row.pins) if contradicted(pin)]):
            row.pins.remove(inner)
        if contradicted(row) or (row.kind == POSE and not row.pins):
            stored.corrections.remove(index)


def _write(row: bpy.types.PropertyGroup, correction: Correction) -> None:
    row.kind, row.target, row.view = correction.kind, correction.target, correction.view
    row.first, row.last = correction.first, correction.last
    row.values, row.value_count = (*correction.values, 0, 0, 0)[:3], len(correction.values)


def _read(row: bpy.types.PropertyGroup) -> Correction:
    first, last = sorted((row.first, row.last))
    return Correction(row.kind, first, last, row.target, tuple(row.values[: row.value_count]), row.view)
