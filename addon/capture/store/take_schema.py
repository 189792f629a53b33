"""A take as it is stored: plain tables, in which every channel of an array has its name.

So the code's own classes may change, and a body may gain or lose a joint angle, without a new version.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....tracking_core.body import prismatic
from ....tracking_core.body.anatomy import CONTACTS, HUMAN, LIMBS
from ....tracking_core.body.face import CHANNELS
from ....tracking_core.body.flesh import PARTS
from ....tracking_core.body.hand import HANDS
from ....tracking_core.body.metaballs import ENDS, Physique
from ....tracking_core.body.prismatic import Figure, FigurePerformance
from ....tracking_core.body.skeleton import Skeleton
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.corrections import Correction, Feel
from ....tracking_core.observations import KEYPOINT_NAMES, Keypoints
from ....tracking_core.take import Hypotheses, Original, Part, Performance, Take, View
from ..limits import FPS_RANGE, MAX_SECONDS, MAX_SIDE
from .records import build

Table = dict[str, Any]
BODIES = {body.name: body for body in (HUMAN,)}
_ROOT = ("X", "Y", "Z", "RotationX", "RotationY", "RotationZ")
_PARTS = {hand.name: (*_ROOT, *hand.angle_names) for hand in HANDS} | {"face": (*_ROOT, *CHANNELS)}
_FIGURE = ("X", "Y", *(link.name + kind for kind in ("Angle", "Length") for link in prismatic.LINKS))
_CAMERA = {"focal": (2,), "centre": (2,), "distortion": (5,), "rotations": (-1, 3, 3), "positions": (-1, 3)}
_LARGEST = 1e9
_CORRECTION = ("kind", "first", "last", "target", "values", "view")


def take_table(take: Take, figures: Sequence[FigurePerformance]) -> Table:
    return {
        "times": take.times,
        "views": [_view_table(view) for view in take.views],
        "people": [_person_table(performance) for performance in take.performances],
        "figures": [{"scale": each.figure.scale, **_track_table(each, _FIGURE)} for each in figures],
    }


def take_from(table: Table) -> tuple[Take, tuple[FigurePerformance, ...]]:
    """Raises KeyError, TypeError or ValueError if the table is not one of `take_table`."""
    times = _array(table["times"], -1)
    views = tuple(_view(view, len(times)) for view in table["views"])
    people = tuple(_person(person, len(times), len(views)) for person in table["people"])
    figures = tuple(
        FigurePerformance(Figure(_number(each["scale"], 1e-3, 1e6)), **_track(each, _FIGURE, len(times)))
        for each in table["figures"]
    )
    if len(times) < 2 or not (np.diff(times) > 0.001).all() or not views or not (people or figures):
        raise ValueError("a take has rising times, a view, and someone in it")
    _number(times[-1] - times[0], 0, MAX_SECONDS + 1)
    return Take(times, views, people), figures


def _named(names: Sequence[str], values: np.ndarray) -> Table:
    return {"names": list(names), "values": values}


def _number(value: Any, low: float, high: float) -> float:
    if not low <= value <= high:
        raise ValueError(f"{value} is not from {low} to {high}")
    return float(value)


def _array(values: Any, *shape: int, least: float = -_LARGEST) -> np.ndarray:
    """The `values` as floats, if they are an array of sensible numbers of this shape, in which -1 is any length."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "bf":
        raise TypeError("not an array of numbers")
    if not least <= float(values.min(initial=0)) <= float(values.max(initial=0)) <= _LARGEST:
        raise ValueError("a number is out of all range")
    if any(wanted not in (-1, length) for wanted, length in zip(shape, values.shape, strict=True)):
        raise ValueError(f"the shape {values.shape} is not {shape}")
    return values.astype(float) if values.dtype == bool else values


def _channels(table: Table, names: Sequence[str], *shape: int) -> np.ndarray:
    """The channels `names` (*shape, len(names)) of what `_named` stored. Those that it lacks are zero."""
    stored = _array(table["values"], *shape, len(table["names"]))
    padded = np.concatenate([stored, np.zeros_like(stored[..., :1])], -1)
    return padded[..., [table["names"].index(name) if name in table["names"] else -1 for name in names]]


def _view_table(view: View) -> Table:
    camera = {"size": view.camera.size, "fisheye": view.camera.fisheye} | {
        name: getattr(view.camera, name) for name in _CAMERA
    }
    return {"source": view.source, "camera": camera, "frame_rate": view.frame_rate, "start": view.start}


def _view(table: Table, count: int) -> View:
    arrays = {name: _array(table["camera"][name], *shape) for name, shape in _CAMERA.items()}
    width, height = (int(_number(side, 1, 2 * MAX_SIDE)) for side in table["camera"]["size"])
    if {len(arrays["rotations"]), len(arrays["positions"])} not in ({1}, {count}) or not arrays["focal"].all():
        raise ValueError("a camera has one pose or one for each frame, and a focal length")
    if (np.abs(np.linalg.det(arrays["rotations"]) - 1) > 0.01).any():
        raise ValueError("a camera's rotation is not one")
    camera = Camera((width, height), **arrays, fisheye=bool(table["camera"].get("fisheye")))
    frame_rate = _number(table["frame_rate"], 1e-6, 1.1 * FPS_RANGE[1])
    return View(str(table["source"]), camera, frame_rate, _number(table["start"], -1e9, 1e9))


def _track_table(track: Performance | FigurePerformance, names: Sequence[str]) -> Table:
    hypotheses = {"states": _named(names, track.hypotheses.states), "log_heights": track.hypotheses.log_heights}
    return {"states": _named(names, track.states), "seen": track.seen, "hypotheses": hypotheses}


def _track(table: Table, names: Sequence[str], count: int) -> Table:
    log_heights = _array(table["hypotheses"]["log_heights"], count, -1, least=-np.inf)
    return {
        "states": _channels(table["states"], names, count),
        "seen": _array(table["seen"], count) > 0,
        "hypotheses": Hypotheses(_channels(table["hypotheses"]["states"], names, *log_heights.shape), log_heights),
    }


def _person_table(performance: Performance) -> Table:
    skeleton, physique, original = performance.skeleton, performance.physique, performance.original
    names = (*_ROOT, *skeleton.anatomy.angle_names)

    def solved(version: Performance | Original) -> Table:
        feel = {"smoothness": version.feel.smoothness, "foot_lock": version.feel.foot_lock}
        return {"states": _named(names, version.states), "planted": _named(CONTACTS, version.planted), "feel": feel}

    return {
        "body": skeleton.anatomy.name,
        "height": skeleton.height,
        "lengths": _named(skeleton.anatomy.lengths, skeleton.shape),
        "widths": _named(list(PARTS), physique.widths),
        "part_lengths": _named(ENDS, physique.lengths),
        **_track_table(performance, names),
        **solved(performance),
        "confidence": _named(LIMBS, performance.confidence),
        "keypoints": [seen and _keypoints_table(seen) for seen in performance.keypoints],
        "corrections": [{name: getattr(each, name) for name in _CORRECTION} for each in performance.corrections],
        "original": original and solved(original),
        "parts": {name: _part_table(name, part) for name, part in zip(_PARTS, performance.parts, strict=True) if part},
        "has_body": performance.has_body,
    }


def _person(table: Table, count: int, views: int) -> Performance:
    anatomy = BODIES[table["body"]]
    names = (*_ROOT, *anatomy.angle_names)

    def solved(version: Table) -> Table:
        return {
            "states": _channels(version["states"], names, count),
            "planted": _channels(version["planted"], CONTACTS, count) > 0,
            "feel": Feel(version["feel"]["smoothness"], version["feel"]["foot_lock"]),
        }

    def logarithms(key: str, names: Sequence[str]) -> np.ndarray:
        _number(np.abs(values := _channels(table[key], names)).max(), 0, 10)
        return values

    parts = table.get("parts", {})
    left, right, face = (_part(name, parts[name], count) if name in parts else None for name in _PARTS)
    return Performance(
        Skeleton(_number(table["height"], 0.01, 100), logarithms("lengths", anatomy.lengths), anatomy),
        **_track(table, names, count) | solved(table),
        confidence=_channels(table["confidence"], LIMBS, count),
        keypoints=tuple(table["keypoints"][view] and _keypoints(table["keypoints"][view]) for view in range(views)),
        physique=Physique(logarithms("widths", list(PARTS)), logarithms("part_lengths", ENDS)),
        corrections=tuple(build(Correction, each, {}) for each in table["corrections"]),
        original=table["original"] and Original(**solved(table["original"])),
        hands=(left, right),
        face=face,
        has_body=bool(table.get("has_body", True)),
    )


def _part_table(name: str, part: Part) -> Table:
    return {"states": _named(_PARTS[name], part.states.astype("f4")), "confidence": part.confidence.astype("f4")}


def _part(name: str, table: Table, count: int) -> Part:
    return Part(_channels(table["states"], _PARTS[name], count), _array(table["confidence"], count))


def _keypoints_table(seen: Keypoints) -> Table:
    arrays = {"times": seen.times, "pixels": seen.pixels, "confidence": seen.confidence, "relative": seen.relative}
    return {"names": KEYPOINT_NAMES, **arrays}


def _keypoints(table: Table) -> Keypoints:
    times = _array(table["times"], -1)

    def points(name: str, *axes: int) -> np.ndarray:
        by_point = _named(table["names"], np.moveaxis(table[name], 1, -1))
        return np.moveaxis(_channels(by_point, KEYPOINT_NAMES, len(times), *axes), -1, 1)

    relative = None if table["relative"] is None else points("relative", 3)
    return Keypoints(times, points("pixels", 2), points("confidence"), relative)
