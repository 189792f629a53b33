"""The user's own masks of the performer: the alpha of any footage, or a black and white video or sequence."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ....tracking_core.arrays import Floats, Ints
from ....tracking_core.errors import InputError
from ....tracking_core.sensing.outlines import Outline
from .footage import Footage, Video, open_footage, opened_image
from .frame import as_displayed, convertible

_SIDE = 192  # pixels across the square about the person, in which the outline is found


class Matte:
    def __init__(self, path: str, footage: Footage) -> None:
        """Open the matte of `footage`, and refuse one that is of another length or shape, or no matte at all."""
        self._own, self._footage = open_footage(Path(path), footage.info.fps), footage
        self._own.keep_time_with(footage)
        footage.warnings += self._own.warnings
        own, info = self._own.info, footage.info
        if abs(own.width / own.height * info.height / info.width - 1) > 0.015:
            raise InputError(f"{path}: is {own.width}x{own.height}, but {info.path} is {info.width}x{info.height}")
        if abs(own.duration - info.duration) > 0.02 * info.duration + 2.5 / info.fps:
            raise InputError(f"{path}: lasts {own.duration:.2f} s, but {info.path} lasts {info.duration:.2f} s")
        # From the middle, as the performer may come late, and an edit may fade in.
        middle = np.arange(own.frame_count // 2, own.frame_count)
        sample = next(self._pictures(middle), (0, Image.new("L", (1, 1))))[1]
        self._by_alpha = sample.has_transparency_data and np.asarray(sample.convert("RGBA"))[..., 3].min() < 128
        self._inverted = False
        values = np.asarray(self._mask(sample)) / 255
        if not self._by_alpha and (np.abs(values - 0.5) < 0.3).mean() > 0.1:
            raise InputError(f"{path}: has no alpha and is not black and white, so it is not a matte")
        self._inverted = np.concatenate([values[0], values[:, 0], values[:, -1]]).mean() > 0.5

    def masks(self, indices: Ints) -> Iterator[tuple[int, Image.Image]]:
        """The person in white, for those of the footage's rising frame `indices` that the matte has."""
        times = self._footage.times[indices]
        own = self._own.nearest(times)
        same = np.abs(self._own.times[own] - times) < 0.3 / self._footage.info.fps
        wanted = dict(zip(own[same].tolist(), indices[same].tolist(), strict=True))
        for index, picture in self._pictures(np.unique(own[same])):
            yield wanted[index], self._mask(picture)

    def _mask(self, picture: Image.Image) -> Image.Image:
        if picture.mode.startswith("I"):  # Pillow would clip 16 bits to 8, not scale them.
            picture = Image.fromarray(np.asarray(picture) > 0.5 * max(np.asarray(picture).max(), 1))
        mask = picture.convert("RGBA").getchannel("A") if self._by_alpha else picture.convert("L")
        mask = ImageOps.autocontrast(mask)  # Labels of 0 and 1 look black.
        return ImageOps.invert(mask) if self._inverted else mask

    def _pictures(self, indices: Ints) -> Iterator[tuple[int, Image.Image]]:
        if not isinstance(self._own, Video):
            for index in indices.tolist():
                with opened_image(self._own.files[index]) as image:
                    yield index, ImageOps.exif_transpose(image)
            return
        for index, picture in self._own.pictures(indices, with_alpha=True):
            alpha = any(part.is_alpha for part in picture.format.components)
            pixels = convertible(picture).to_ndarray(format="rgba" if alpha else "gray")
            yield index, as_displayed(Image.fromarray(pixels), self._own.info)


def outline_about(
    mask: Image.Image, size: tuple[int, int], pixels: Floats, rays: int, with_gaps: bool = False
) -> Outline | None:
    """The outline of a mask of a whole picture of `size`, in a square well around `pixels` (P, 2) of that picture."""
    low, high = np.clip(pixels.min(0), 0, size), np.clip(pixels.max(0), 0, size)
    side, zoom = 1.3 * (high - low).max() + 16, np.divide(mask.size, size)
    corner = (low + high - side) / 2 + 0.5
    box = np.rint(np.concatenate([corner, corner + side]) * np.tile(zoom, 2))
    square = mask.crop(tuple(box)).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    steps = (box[2:] - box[:2]) / zoom / _SIDE
    to_picture = np.column_stack([np.diag(steps), box[:2] / zoom + steps / 2 - 0.5])
    return Outline.of(np.asarray(square) / np.float32(255), to_picture, size, rays, with_gaps=with_gaps)
