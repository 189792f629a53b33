"""Tables and dataclasses of arrays, stored as an .npz archive with a JSON header.

A dataclass is read by its own annotations, never by the file, so a file cannot name code to run.
"""

import dataclasses
import functools
import json
import math
import types
import typing
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import numpy.typing
from numpy.lib.npyio import NpzFile

from ....tracking_core.errors import InputError
from ..files import replacing

Record = TypeVar("Record")
_MOST_UNPACKED = 1 << 30  # bytes more than the file's own
_LONGEST_EMPTY = 1 << 20  # an array with no rows still has its other lengths
_type_hints: Any = functools.cache(typing.get_type_hints)


def write_record(path: Path, kind: str, version: int, record: object, compress: bool = False) -> None:
    """Store a dataclass whose fields are arrays, plain values, dataclasses, or tuples, lists and dicts of those."""
    arrays: dict[str, Any] = {}
    header = {"kind": kind, "version": version, "record": flatten(record, arrays)}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    # Not `np.savez`, which pickles what it cannot store, and in numpy 1 leaves the archive open when the disk is full.
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", method) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_record(path: Path, kind: str, version: int, cls: type[Record]) -> Record:
    """Read the dataclass that `write_record` stored, with this `version` or an earlier one."""
    with reading(path, kind, version) as (_, record, arrays):
        return build(cls, record, arrays)


@contextmanager
def reading(path: Path, kind: str, version: int) -> Iterator[tuple[int, Any, Mapping[str, np.ndarray]]]:
    """Give a file's version, its record and its arrays. Any failure to make sense of those names the file."""
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as arrays:  # type: ignore[arg-type]
            _check_sizes(arrays.zip, path.stat().st_size)
            header = json.loads(arrays["header"].tobytes())
            if header["kind"] != kind:
                raise ValueError(header["kind"])
            if header["version"] <= version:
                yield header["version"], header["record"], arrays
                return
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except (
        OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError, EOFError, RuntimeError,
        zipfile.BadZipFile, zlib.error, InputError,
    ) as error:  # fmt: skip
        raise InputError(f"{path}: not a {kind} file, or damaged") from error
    raise InputError(f"{path}: written by a later release of Limber; update to open it")


def _check_sizes(archive: Any, size: int) -> None:
    """numpy would parse a damaged header before any checksum, and set aside whatever memory that declares."""
    if sum(member.file_size for member in archive.infolist()) > size + _MOST_UNPACKED or archive.testzip():
        raise zipfile.BadZipFile
    for member in archive.infolist():
        with archive.open(member) as content:
            if np.lib.format.read_magic(content) != (1, 0):
                raise zipfile.BadZipFile
            shape, *_ = np.lib.format.read_array_header_1_0(content)
            if math.prod(max(length, 1) for length in shape) > max(member.file_size, _LONGEST_EMPTY):
                raise zipfile.BadZipFile


def with_arrays(stored: Any, arrays: Mapping[str, np.ndarray], name: str = "") -> Any:
    """The tables that `flatten` made JSON of, with their arrays back in them."""
    if isinstance(stored, dict):
        return {key: with_arrays(item, arrays, f"{name}.{key}") for key, item in stored.items()}
    if isinstance(stored, list):
        return [with_arrays(item, arrays, f"{name}.{index}") for index, item in enumerate(stored)]
    return arrays[stored] if stored == name.lstrip(".") and stored in arrays else stored


def flatten(value: Any, arrays: dict[str, np.ndarray], name: str = "") -> Any:
    """`value` as JSON, each array moved to `arrays` and replaced by its name there."""
    if isinstance(value, np.ndarray):
        arrays[name.lstrip(".")] = value
        return name.lstrip(".")
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
    if isinstance(value, dict):
        return {key: flatten(item, arrays, f"{name}.{key}") for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [flatten(item, arrays, f"{name}.{index}") for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def build(annotation: Any, stored: Any, arrays: Any) -> Any:
    """The value of this annotation, from what `flatten` made of it."""
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        (present,) = set(arguments) - {types.NoneType}
        return None if stored is None else build(present, stored, arrays)
    if origin is np.ndarray or origin is np.typing.NDArray:
        return arrays[_checked(stored, str)]
    if dataclasses.is_dataclass(origin):
        hints = _type_hints(origin)
        fields = {name: build(hints[name], item, arrays) for name, item in _checked(stored, dict).items()}
        return typing.cast(type, origin)(**fields)
    if origin is dict:
        return {key: build(arguments[1], item, arrays) for key, item in _checked(stored, dict).items()}
    if origin in (tuple, list):
        items = _checked(stored, list)
        kinds = arguments[:1] * len(items) if origin is list or arguments[-1] is Ellipsis else arguments
        return origin(build(kind, item, arrays) for kind, item in zip(kinds, items, strict=True))
    return _checked(stored, float | int if origin is float else origin)


def _checked(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r} is not {kind}")
    return value
