"""Making footage ready for Blender to show."""

import hashlib
import re
import shutil
from pathlib import Path

import numpy as np

from ...tracking_core.cameras.camera import Camera
from ...tracking_core.errors import InputError
from ...tracking_core.take import View
from ..capture.media.footage_info import FootageInfo
from ..scene.footage import Pictures
from .inputs import user_folder

_LAST_FRAME = 1_048_574  # Blender's


def unplaced_view(info: FootageInfo) -> View:
    """The footage through the usual lens."""
    return View(info.path, Camera.usual((info.width, info.height)), info.fps)


def pictures_of(info: FootageInfo) -> Pictures:
    return Pictures(info.rotation, info.mirrored, _stand_in(info) if info.is_sequence else "")


def _stand_in(info: FootageInfo) -> str:
    """The first of evenly numbered links to a sequence whose names Blender cannot follow, as when they are times."""
    from ..capture.media.footage import ImageSequence

    try:
        sequence = ImageSequence(Path(info.path), info.fps)
    except InputError:  # It has gone, and showing it will say so.
        return ""
    numbers = np.rint(sequence.times * info.fps).astype(int)
    if _playable(sequence.files, numbers):
        return ""
    stamps = [(str(file), file.stat().st_mtime_ns) for file in sequence.files]
    folder = Path(user_folder("footage"), hashlib.sha256(ascii((stamps, info.fps)).encode()).hexdigest()[:16])
    folder.mkdir(parents=True, exist_ok=True)
    links = [folder / f"{number + 1:06}{sequence.files[0].suffix}" for number in range(numbers[-1] + 1)]
    for number, link in enumerate(links):
        if not link.exists():
            file = sequence.files[np.searchsorted(numbers, number, "right") - 1]
            try:
                link.hardlink_to(file)
            except OSError:  # on another disk
                shutil.copyfile(file, link)
    return str(links[0])


def _playable(files: list[Path], numbers: np.ndarray) -> bool:
    """Whether Blender, counting on from the last number in the first file's name, finds each at its own."""
    found = re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", files[0].stem)
    if not found or int(found[2]) + numbers[-1] > _LAST_FRAME:
        return False
    head, digits, tail = found.groups()
    names = [f"{head}{int(digits) + number:0{len(digits)}}{tail}{files[0].suffix}" for number in numbers]
    return names == [file.name for file in files]
