"""The depth in an OpenEXR file, whatever its channel is called and whatever else the file holds.

FFmpeg decodes it, but reads a lone channel only as the Y of a layer, and only from a file's first part. So the header
is rewritten to suit it.
"""

import struct
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ..limits import MAX_SIDE

_MAGIC, _TILED, _MULTI_PART = 20000630, 0x200, 0x1000
_LAST_READABLE_COMPRESSION = 7  # B44A; then come DWAA, DWAB and HTJ2K


@dataclass(frozen=True)
class _Part:
    """Places in the file."""

    header: slice
    values: dict[bytes, int]  # of the header's attributes
    channels: dict[str, int]  # of their names


def read_exr(path: Path) -> Floats:
    """Stored values (H, W) of the channel that is named as depth, or else of red, or of the only one."""
    try:
        content = path.read_bytes()
        parts = _parts(content)
        name = _depth_among([name for part in parts for name in part.channels], path)
        part = next(part for part in parts if name in part.channels)
        if content[part.values[b"compression"]] > _LAST_READABLE_COMPRESSION:
            raise InputError(f"{path}: depth cannot be read with DWA or HTJ2K compression; save it with ZIP")
        picture = _decoded(content, parts, part, name)
    except (OSError, av.FFmpegError, ValueError, LookupError, struct.error) as error:
        raise InputError(f"{path}: not a readable EXR") from error
    kind = next((kind for name, kind in (("f16", "f2"), ("f32", "f4")) if name in picture.format.name), None)
    if kind is None:
        raise InputError(f"{path}: holds whole numbers; depth needs an EXR of floats")
    plane = picture.planes[0]
    values = np.frombuffer(plane, kind)  # type: ignore[call-overload]
    return values.reshape(plane.height, -1)[:, : plane.width].astype(np.float32)


def _depth_among(names: list[str], path: Path) -> str:
    named = [name for name in names if "depth" in name.lower() and not name.endswith(".A")]
    named.sort(key=lambda name: "denoising" in name.lower())
    candidates = named + [name for name in "ZVRY" if name in names] + (names if len(names) == 1 else [])
    if not candidates:
        raise InputError(f"{path}: has no depth among its channels ({', '.join(names[:8])}); render the Z pass into it")
    return candidates[0]


def _parts(content: bytes) -> list[_Part]:
    """A header's attributes have a name, a type, a size and a value. An empty name ends it, and the list of them."""
    magic, flags = struct.unpack_from("<II", content)
    if magic != _MAGIC:
        raise ValueError(magic)
    parts, at = list[_Part](), 8
    while content[at] and (flags & _MULTI_PART or not parts):
        start, values, channels = at, {}, {}
        while content[at]:
            name_end = content.index(0, at)
            values[content[at:name_end]] = value = content.index(0, name_end + 1) + 5
            at = value + struct.unpack_from("<I", content, value - 4)[0]
        place, at = values[b"channels"], at + 1
        while content[place]:
            name_end = content.index(0, place)
            channels[content[place:name_end].decode("latin-1")] = place
            place = name_end + 17
        parts.append(_Part(slice(start, at), values, channels))
    return parts


def _decoded(content: bytes, parts: list[_Part], part: _Part, wanted: str) -> av.VideoFrame:
    """Each name is written over at its own length, so that the pixels stay where the file says they are."""
    changed, layer = bytearray(content), "~" * (len(wanted) - 1)
    for name, place in part.channels.items():
        changed[place : place + len(name)] = (layer + "Y" if name == wanted else "#" * len(name)).encode()
    flags = struct.unpack_from("<I", content, 4)[0]
    if flags & _MULTI_PART:
        # The parts' tables of offsets follow the headers, and each chunk starts with four bytes that name its part.
        *before, count = (
            struct.unpack_from("<I", content, each.values[b"chunkCount"])[0] for each in parts[: parts.index(part) + 1]
        )
        offsets = np.frombuffer(content, "<u8", count, parts[-1].header.stop + 1 + 8 * sum(before)) + np.uint64(4)
        flags = flags & ~_MULTI_PART | _TILED * (b"tiles" in part.values)
        alone = struct.pack("<II", _MAGIC, flags) + changed[part.header] + offsets.tobytes()
        changed[: len(alone)] = alone
    decoder = av.VideoCodecContext.create("exr", "r")
    decoder.options = {"max_pixels": str(MAX_SIDE**2), "layer": layer}
    return (decoder.decode(av.Packet(bytes(changed))) + decoder.decode(None))[0]
