"""Pictures of distance in 16-bit PNG."""

from pathlib import Path

import numpy as np
from PIL import Image

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ..limits import MAX_SIDE


def read_png(path: Path) -> Floats:
    """Stored values (H, W)."""
    try:
        with Image.open(path) as image:
            if not image.mode.startswith("I"):
                raise InputError(f"{path}: is an 8-bit or colour picture; depth needs a 16-bit grey PNG")
            if max(image.size) > MAX_SIDE:
                raise InputError(f"{path}: a side is longer than {MAX_SIDE} pixels")
            return np.asarray(image).astype(np.float32)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a readable PNG") from error
