"""Camera calibrations: the TOML of Pose2Sim, anipose, FreeMoCap and caliscope, and Qualisys's .qca.txt."""

import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.errors import InputError
from ....tracking_core.rotations import to_matrix, to_vector
from ..files import read_text, replacing
from ..limits import MAX_SIDE, MIN_SIDE, is_possible_lens

_FURTHEST_IN_METRES = 100  # anipose and FreeMoCap use the board's unit, nearly always millimetres, and do not say so
_LARGEST_TERM = 1e4
_QUALISYS_SUBPIXELS = 64
_QUALISYS_VIDEO_MODELS = ("video", "hybrid", "none")  # Pose2Sim writes the last.
_FORMATS = "a calibration in TOML or Qualisys's format"

Table = dict[str, Any]


@dataclass(frozen=True)
class Calibration:
    """A file's cameras by name. A fault in one matters only if some footage needs it.

    Attributes:
        names: All of them, in the file's order.
        cameras: Those that have a lens. Their lengths are the file's times `unit`.
        placed: Those that also have a pose.
        faults: For the rest, the end of a sentence about the camera.
    """

    names: list[str]
    cameras: dict[str, Camera]
    placed: list[str]
    faults: dict[str, str] = field(default_factory=dict)
    unit: float = 1.0  # metres


def read_calibration(path: Path) -> dict[str, Camera]:
    """The cameras that have a pose, in the file's order and in metres. Any faulty one is refused."""
    calibration = read_all_cameras(path)
    for name, fault in calibration.faults.items():
        raise InputError(f"{path}: camera {name} {fault}")
    return {name: calibration.cameras[name] for name in calibration.placed}


def read_all_cameras(path: Path) -> Calibration:
    tables = _tables(path)
    cameras, faults, placed = {}, {}, []
    for name, table in tables:
        try:
            if [other for other, _ in tables].count(name) > 1:
                raise ValueError("appears twice")
            cameras[name] = _camera(table)
            placed += [name] * _is_placed(table)
        except ValueError as error:
            faults[name] = str(error)
    # Until they have found the poses, anipose and Pose2Sim write zeros.
    furthest = max((np.linalg.norm(cameras[name].positions) for name in placed), default=0)
    unit = 0.001 if furthest > _FURTHEST_IN_METRES else 1.0
    cameras = {name: replace(camera, positions=camera.positions * unit) for name, camera in cameras.items()}
    return Calibration([name for name, _ in tables], cameras, placed if furthest else [], faults, unit)


def is_saved_calibration(path: Path) -> bool:
    """Whether `write_calibration` wrote the file. Other programs name their tables alike, but add `metadata`."""
    with path.open("rb") as file:
        return file.readline(20).strip() == b"[cam_1]" and b"[metadata]" not in file.read(1 << 20)


def write_calibration(path: Path, cameras: dict[str, Camera]) -> None:
    """Write Pose2Sim's TOML. A moving camera is written as it stands in its first frame."""
    lines = []
    for number, (name, camera) in enumerate(cameras.items(), 1):
        (fx, fy), (cx, cy), rotation = camera.focal.tolist(), camera.centre.tolist(), camera.rotations[0]
        entries = {
            "name": "".join(letter if letter.isprintable() else "_" for letter in name),
            "size": [int(side) for side in camera.size],
            "matrix": [[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]],
            "distortions": camera.distortion[: 4 if camera.fisheye else 5].tolist(),
            "rotation": to_vector(rotation).tolist(),
            "translation": (-rotation @ camera.positions[0]).tolist(),
            "fisheye": camera.fisheye,
        }
        # JSON's strings, numbers and lists are TOML's too.
        lines += [
            f"[cam_{number}]",
            *(f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in entries.items()),
            "",
        ]
    with replacing(path) as partial:
        partial.write_text("\n".join(lines), "utf-8")


def _tables(path: Path) -> list[tuple[str, Table]]:
    """Each camera's name, and its entries in the terms of the TOML formats."""
    if path.suffix.lower() in (".pickle", ".pkl"):
        raise InputError(
            f"{path}: is a Python pickle, which Limber never opens, as that can run a program in it; "
            "Pose2Sim converts OpenCap's cameras to TOML"
        )
    text = read_text(path).lstrip()
    try:
        tables = list(_qualisys_tables(text) if text.startswith("<") else _toml_tables("", tomllib.loads(text)))
    except (ValueError, LookupError, ElementTree.ParseError, RecursionError) as error:
        raise InputError(f"{path}: not {_FORMATS} ({error})") from error
    if not tables:
        raise InputError(f"{path}: holds no cameras; it is not {_FORMATS}")
    return tables


def _lowered(table: Table) -> Table:
    return {key.strip().lower(): value for key, value in table.items()}


def _toml_tables(key: str, table: Table) -> Iterator[tuple[str, Table]]:
    """At any depth. caliscope writes 'null' for what it has not found, and lists pairs of cameras with no size."""
    entries = {name: value for name, value in _lowered(table).items() if value != "null"}
    if entries.keys() & {"matrix", "size"}:
        yield str(entries.get("name", key)), entries
        return
    for name, inner in table.items():
        if isinstance(inner, dict):
            yield from _toml_tables(name, inner)


def _qualisys_tables(text: str) -> Iterator[tuple[str, Table]]:
    """Where some cameras record video, those that only see markers are left out."""
    root = ElementTree.fromstring(text)
    if root.tag.lower() != "calibration":
        raise ValueError(f"its XML starts with <{root.tag}>")
    cameras = [(_lowered(element.attrib), element) for element in root.iter() if element.tag.lower() == "camera"]
    models = [about.get("model", "").lower() for about, _ in cameras]
    films = [any(word in model for word in _QUALISYS_VIDEO_MODELS) for model in models]
    for about, element in compress(cameras, films) if any(films) else cameras:
        name = about.get("serial", "without a serial number")
        if about.get("calibrated", "").lower() == "false":
            continue
        try:
            yield name, _qualisys_table({part.tag.lower(): _lowered(part.attrib) for part in element})
        except (KeyError, ValueError) as error:
            yield name, {"fault": f"has a missing or faulty entry ({error})"}


@np.errstate(invalid="ignore")  # a number that is not finite is refused by name afterwards
def _qualisys_table(parts: dict[str, Table]) -> Table:
    left, top, right, bottom = (float(parts["fov_video"][side]) for side in ("left", "top", "right", "bottom"))
    lens, pose = parts["intrinsic"], parts["transform"]
    fx, fy, cx, cy = (
        float(lens[name + axis]) / _QUALISYS_SUBPIXELS for name in ("focallength", "centerpoint") for axis in "uv"
    )
    distortions = ("radialdistortion1", "radialdistortion2", "tangentaldistortion1", "tangentaldistortion2")
    # Qualisys's cameras look along -Z with Y up.
    rotation = np.diag([1, -1, -1]) @ [[float(pose[f"r{row}{column}"]) for column in "123"] for row in "123"]
    return {
        "size": [right - left + 1, bottom - top + 1],
        "matrix": [[fx, 0, cx - left], [0, fy, cy - top], [0, 0, 1]],
        "distortions": [*(float(lens[name]) for name in distortions), float(lens.get("radialdistortion3", 0))],
        "rotation": rotation,
        "translation": -rotation @ [float(pose[axis]) / 1000 for axis in "xyz"],
    }


def _is_placed(table: Table) -> bool:
    return bool(table.keys() & {"rotation", "translation"}) and table.get("ignore") is not True


def _camera(table: Table) -> Camera:
    """Raises ValueError with the end of a sentence about the camera."""
    if "fault" in table:
        raise ValueError(table["fault"])
    size, matrix = _numbers(table, "size", 2), _numbers(table, "matrix", 9).reshape(3, 3)
    if not MIN_SIDE <= size.min() <= size.max() <= 2 * MAX_SIDE:
        raise ValueError(f"has a 'size' of {size[0]:g}x{size[1]:g} pixels")
    focal, centre = matrix.diagonal()[:2].copy(), matrix[:2, 2]
    if not np.allclose(matrix[2], (0, 0, 1)) or not is_possible_lens(focal, centre, size):
        raise ValueError("has a 'matrix' that is not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] in pixels")
    fisheye = str(table.get("fisheye")).lower() in ("true", "1")
    camera = Camera.usual((round(size[0]), round(size[1])))
    camera = replace(camera, focal=focal, centre=centre, distortion=_distortion(table, fisheye), fisheye=fisheye)
    if not _is_placed(table):
        return camera
    turn = _numbers(table, "rotation", 3, 9)
    rotation = to_matrix(turn) if len(turn) == 3 else turn.reshape(3, 3)
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-2) or np.linalg.det(rotation) < 0:
        raise ValueError("has a 'rotation' that is not a rotation")
    rotation = to_matrix(to_vector(rotation))
    return replace(camera, rotations=rotation[None], positions=-(_numbers(table, "translation", 3) @ rotation)[None])


def _distortion(table: Table, fisheye: bool) -> Floats:
    if "distortions" not in table and (misspelt := [key for key in table if key.startswith("dist")]):
        raise ValueError(f"has {misspelt[0]!r} where 'distortions' is expected")
    terms = np.pad(_numbers({"distortions": [0] * 4} | table, "distortions", 4, 5, 8, 12, 14), (0, 1))
    known = 4 if fisheye else 5
    if terms[known:].any():
        raise ValueError(f"has more than the {known} terms of 'distortions' that Limber models")
    if np.abs(terms).max() > _LARGEST_TERM:
        raise ValueError("has 'distortions' that no lens has")
    return terms[:5]


def _numbers(table: Table, key: str, *counts: int) -> Floats:
    if key not in table:
        raise ValueError(f"has no {key!r}")
    try:
        values = np.array(table[key], float).ravel()
    except (ValueError, TypeError, OverflowError):
        values = np.empty(0)
    if len(values) not in counts or not (np.abs(values) < 1e9).all():
        raise ValueError(f"needs {' or '.join(map(str, counts))} numbers for {key!r}")
    return values
