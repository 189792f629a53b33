"""Single-channel pictures of distance: 16-bit PNG and OpenEXR."""

import re
from pathlib import Path

import av
import numpy as np
from PIL import Image

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ..limits import MAX_SIDE

# FFmpeg reads a lone channel only under the name Y; renderers call it Z, V or R.
_LONE_CHANNEL = re.compile(rb"(?<=channels\0chlist\0\x13\0\0\0)[A-Za-z]")


def read_png(path: Path) -> Floats:
    """Stored values (H, W)."""
    try:
        with Image.open(path) as image:
            if not image.mode.startswith("I"):
                raise InputError(f"{path}: is an 8-bit or colour picture; depth needs a 16-bit grey PNG")
            if max(image.size) > MAX_SIDE:
                raise InputError(f"{path}: a side is longer than {MAX_SIDE} pixels")
            return np.asarray(image).astype(np.float32)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a readable PNG") from error


def read_exr(path: Path) -> Floats:
    """Stored values (H, W) of the only channel, or of red."""
    try:
        packet = av.Packet(_LONE_CHANNEL.sub(b"Y", path.read_bytes(), count=1))
        decoder = av.VideoCodecContext.create("exr", "r")
        decoder.options = {"max_pixels": str(MAX_SIDE**2)}
        picture, *_ = decoder.decode(packet) + decoder.decode(None)
    except (OSError, av.FFmpegError, ValueError) as error:
        raise InputError(f"{path}: not a readable EXR with one channel or RGB") from error
    plane = picture.planes[2 if len(picture.planes) > 2 else 0]  # Planes come as green, blue, red.
    kind = next((kind for name, kind in (("f16", "f2"), ("f32", "f4")) if name in picture.format.name), None)
    if kind is None:
        raise InputError(f"{path}: holds whole numbers; depth needs an EXR of floats")
    values = np.frombuffer(plane, kind)  # type: ignore[call-overload]
    return values.reshape(plane.height, -1)[:, : plane.width].astype(np.float32)
