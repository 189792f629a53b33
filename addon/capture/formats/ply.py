"""The vertices of a PLY file, text or binary."""

import io
from pathlib import Path

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}
_TYPES |= {"double": "f8"} | {name: np.dtype(name).str[1:] for name in ("float32", "float64")}
_TYPES |= {f"{sign}int{bits}": f"{sign or 'i'}{bits // 8}" for sign in ("", "u") for bits in (8, 16, 32)}
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">"}


def read_ply(path: Path) -> Floats:
    """Points (P, 3) in the file's own unit, without those that are not finite."""
    try:
        header, body = path.read_bytes().split(b"end_header", 1)
        points = _vertices([line.split() for line in header.decode("latin-1").splitlines()], body.split(b"\n", 1)[1])
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    except (ValueError, KeyError, IndexError, OverflowError) as error:
        raise InputError(f"{path}: not a PLY point cloud with x, y and z, or cut short") from error
    return points[np.isfinite(points).all(1)]


def _vertices(header: list[list[str]], body: bytes) -> Floats:
    form = [words[1] for words in header if words[:1] == ["format"]][0]  # noqa: RUF015 - an IndexError is wanted
    first, *later = (row for row, words in enumerate(header) if words[:1] == ["element"])
    count = int(header[first][2])
    if header[first][1] != "vertex" or not 0 <= count <= len(body):
        raise ValueError(header[first])
    fields = {w[2]: _TYPES[w[1]] for w in header[first : later[0] if later else None] if w[:1] == ["property"]}
    columns = [list(fields).index(axis) for axis in "xyz"]
    if not count:
        return np.zeros((0, 3))
    if form == "ascii":
        return np.loadtxt(io.BytesIO(body), usecols=columns, max_rows=count, ndmin=2).reshape(count, 3)
    rows = np.frombuffer(body, [(name, _BYTE_ORDERS[form] + kind) for name, kind in fields.items()], count)
    return np.stack([rows[axis] for axis in "xyz"], 1).astype(float)
