"""What a video or a picture says about itself: how it is to be shown, and the lens that took it."""

import math
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from PIL import ExifTags, Image

Orientation = tuple[int, bool]  # as `FootageInfo` has them: the rotation, and whether it is mirrored

_EXIF_ORIENTATIONS = {2: (0, True), 3: (180, False), 4: (180, True), 5: (270, True), 6: (270, False)}
_EXIF_ORIENTATIONS |= {7: (90, True), 8: (90, False)}
_APPLE_FOCAL_LENGTH = b"com.apple.quicktime.camera.focal_length.35mm_equivalent"
_FOCAL_LENGTHS = (10, 2000)  # millimetres; cameras write 0 where they do not know
_LARGEST_KEYS = 1 << 20  # bytes


def video_orientation(picture: av.VideoFrame) -> Orientation:
    """From the display matrix, which takes a stored (x, y) to (a x + c y, b x + d y)."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0, False
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32, 9).reshape(3, 3).tolist()
    mirrored = a * d < b * c
    clockwise = math.atan2(b, -a if mirrored else a)
    return round(-math.degrees(clockwise) / 90) % 4 * 90, mirrored


def image_orientation(image: Image.Image) -> Orientation:
    return _EXIF_ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1), (0, False))


def image_focal_length(image: Image.Image) -> float | None:
    """The lens's 35 mm equivalent, in millimetres, if the picture states it."""
    return _focal_length(str(image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)))


def video_focal_length(path: Path) -> float | None:
    """Likewise for a QuickTime or MP4 file. Apple writes it among the video track's own keys, which FFmpeg skips."""
    with suppress(struct.error, RecursionError), path.open("rb") as file:
        for start, end in _key_atoms(file, 0, path.stat().st_size):
            if (value := _value_of(file, start, end, _APPLE_FOCAL_LENGTH)) is not None:
                return _focal_length(value)
    return None


def _focal_length(text: str) -> float | None:
    """From '26' or '26.00mm'."""
    number = re.match(r"[0-9]{1,4}(\.[0-9]+)?", text)
    return float(number[0]) if number and _FOCAL_LENGTHS[0] <= float(number[0]) <= _FOCAL_LENGTHS[1] else None


def _atoms(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """The kind of each atom between two places in a file, and where its content starts and ends."""
    while start + 8 <= end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack(">Q", file.read(8))
        if not 8 <= size <= end - start:
            return
        yield kind, file.tell(), start + size
        start += size


def _key_atoms(file: BinaryIO, start: int, end: int) -> Iterator[tuple[int, int]]:
    for kind, first, last in _atoms(file, start, end):
        if kind in (b"moov", b"trak", b"udta"):
            yield from _key_atoms(file, first, last)
        elif kind == b"meta" and last - first < _LARGEST_KEYS:
            has_version = file.read(4) == bytes(4)  # in MP4, but not in QuickTime
            yield first + 4 * has_version, last


def _value_of(file: BinaryIO, start: int, end: int, key: bytes) -> str | None:
    """A `meta` atom lists the names in `keys`, and the values in `ilst` under each name's number."""
    parts = {kind: (first, last) for kind, first, last in _atoms(file, start, end)}
    first, last = parts.get(b"keys", (0, 0))
    names = [file.read(after - at) for _, at, after in _atoms(file, first + 8, last)]
    for number, first, last in _atoms(file, *parts.get(b"ilst", (0, 0))):
        if key in names and int.from_bytes(number) == names.index(key) + 1:
            _, form, _, value = struct.unpack(f">8sI4s{last - first - 16}s", file.read(last - first))
            is_integer = form in (21, 22) and len(value) <= 8
            return str(int.from_bytes(value)) if is_integer else value.decode("latin-1")
    return None
