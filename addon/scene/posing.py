"""Showing one frame of keys on their owners for a while, and keying it for good."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from .actions import animation_of
from .keying import Keys, curves_of


def _channels(keys: Keys) -> Iterator[tuple[bpy.types.ID, str, str, np.ndarray]]:
    """Each one's owner, data path, bone and values."""
    for each in (keys, *keys.beside):
        for path, (values, bone) in each.channels.items():
            yield each.owner, path, bone, values[0]


def _holder(owner: bpy.types.ID, path: str) -> tuple[Any, str, bool]:
    """What has the property, the property's name, and whether it is a custom one, as Rigify's switches are."""
    is_custom = path.endswith('"]')
    holder, _, name = path.removesuffix('"]').rpartition('["' if is_custom else ".")
    return owner.path_resolve(holder), name, is_custom


def _value(owner: bpy.types.ID, path: str) -> Any:
    holder, name, is_custom = _holder(owner, path)
    value = holder[name] if is_custom else getattr(holder, name)
    return tuple(value) if hasattr(value, "__len__") else value


def _set(owner: bpy.types.ID, path: str, value: Any) -> None:
    holder, name, is_custom = _holder(owner, path)
    if is_custom:
        holder[name] = type(holder[name])(value)
    else:
        setattr(holder, name, value)


class Posing:
    """It remembers each property as it was. Owners are known by `session_uid`, which outlasts an undo."""

    def __init__(self) -> None:
        self._before: dict[tuple[int, str], Any] = {}

    def show(self, keys: Keys) -> None:
        for owner, path, _, values in _channels(keys):
            if (owner.session_uid, path) not in self._before:
                self._before[owner.session_uid, path] = _value(owner, path)
            _set(owner, path, values.tolist() if len(values) > 1 else float(values[0]))

    def put_back(self) -> None:
        owners = {each.session_uid: each for each in (*bpy.data.objects, *bpy.data.shape_keys)}
        for (identity, path), value in self._before.items():
            with suppress(KeyError, ValueError):  # The user has removed it since.
                _set(owners[identity], path, value)
        self._before.clear()


def insert_keys(keys: Keys, frame: float) -> None:
    """Into each owner's active action, or a new one. The owners must be as the user left them.

    A channel that had no curve is also keyed as it is on the nearest keyed frames, so that those poses stay.
    """
    neighbours = {each.owner: _keyed_about(each.owner, frame) for each in (keys, *keys.beside)}
    animated = {(owner, curve.data_path) for owner in neighbours for curve in curves_of(owner)}
    for owner in neighbours:
        animation_of(owner)
    for owner, path, bone, values in _channels(keys):
        for other in neighbours[owner] if (owner, path) not in animated else ():
            owner.keyframe_insert(path, frame=other, group=bone)
        values = _near(path, values, np.array(_value(owner, path)))
        _set(owner, path, values.tolist() if len(values) > 1 else float(values[0]))
        owner.keyframe_insert(path, frame=frame, group=bone)


def _keyed_about(owner: bpy.types.ID, frame: float) -> list[float]:
    frames = {point.co.x for curve in curves_of(owner) for point in curve.keyframe_points}
    before, after = [each for each in frames if each < frame], [each for each in frames if each > frame]
    return sorted(before)[-1:] + sorted(after)[:1]


def _near(path: str, values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The same rotation, written so that the curve takes the short way to it from the `present` one."""
    if path.endswith("rotation_quaternion") and values @ present < 0:
        return -values
    if path.endswith("rotation_euler"):
        return values + 2 * np.pi * np.rint((present - values) / (2 * np.pi))
    return values
