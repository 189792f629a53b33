"""One decoded picture, and ways to cut pixels out of it without converting all of it."""

import copy
import threading
from dataclasses import replace

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, VideoReformatter
from PIL import Image

from .footage_info import FootageInfo

_PLANAR_8_BIT = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p")
_TURNS = {90: Image.Transpose.ROTATE_90, 180: Image.Transpose.ROTATE_180, 270: Image.Transpose.ROTATE_270}
# By rotation: from displayed to stored coordinates, both running from 0 to 1 across the picture.
_UNTURN = {
    0: ((1, 0, 0), (0, 1, 0)),
    90: ((0, -1, 1), (1, 0, 0)),
    180: ((-1, 0, 1), (0, -1, 1)),
    270: ((0, 1, 0), (-1, 0, 1)),
}
_MIRROR = np.array([[-1, 0, 1], [0, 1, 0], [0, 0, 1]])
# Pillow puts pixel centres at halves, OpenCV at whole numbers.
_TO_CORNERS = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
_FROM_CORNERS = np.linalg.inv(_TO_CORNERS)
_USUAL_SPACES, _YCGCO, _BT_2020 = (0, 1, 2, 4, 5, 6, 7, 9), 8, 9  # as ITU-T H.273 numbers them
_FROM_YCGCO = (1, -1, 1, 0, 1, 1, 0, -128, 1, -1, -1, 256)
_per_thread = threading.local()


def _reformat(picture: av.VideoFrame, pixel_format: str, size: tuple[int, int]) -> av.VideoFrame:
    """Setting up a conversion costs more than running it, so each thread keeps one for each kind it needs."""
    reformatter = vars(_per_thread).setdefault(f"{pixel_format}{size}", VideoReformatter())
    yuv = pixel_format.startswith("yuv")
    return reformatter.reformat(
        picture,
        *size,
        pixel_format,
        dst_colorspace="itu709" if yuv else None,
        dst_color_range=ColorRange.MPEG if yuv else None,
        threads=1,
    )


def convertible(picture: av.VideoFrame) -> av.VideoFrame:
    """The picture in a colour space that FFmpeg converts. It refuses the rarer ones, which are near BT.2020's."""
    space = picture.colorspace
    if space in _USUAL_SPACES:
        return picture
    picture.colorspace = _BT_2020
    if space != _YCGCO or picture.format.is_rgb:
        return picture
    planes = picture.reformat(format="yuv444p", dst_color_range=ColorRange.JPEG).to_ndarray()
    colours = Image.merge("RGB", list(map(Image.fromarray, planes))).convert("RGB", _FROM_YCGCO)
    return av.VideoFrame.from_ndarray(np.asarray(colours))


def as_displayed(stored: Image.Image, info: FootageInfo) -> Image.Image:
    """A video's stored picture, turned and mirrored."""
    upright = stored.transpose(_TURNS[info.rotation]) if info.rotation else stored
    return upright.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if info.mirrored else upright


class Frame:
    """A picture as displayed. Pixel coordinates are OpenCV's: the top left pixel's centre is (0, 0).

    Attributes:
        index: The frame's place in the footage, from 0.
        time: Seconds from the footage's first frame.
    """

    def __init__(self, picture: av.VideoFrame, info: FootageInfo, index: int, time: float) -> None:
        self.index, self.time, self.info = index, time, info
        # An interlaced picture holds two moments; every other line gives one.
        self._line_step = 2 if picture.interlaced_frame else 1
        picture = convertible(picture)
        if picture.format.name not in _PLANAR_8_BIT:
            picture = _reformat(picture, "yuv420p", (picture.width, picture.height))
        self._picture = picture
        to_stored = np.array(_UNTURN[info.rotation]) @ (_MIRROR if info.mirrored else np.eye(3))
        self._to_unit = to_stored @ np.diag([1 / info.width, 1 / info.height, 1]) @ _TO_CORNERS

    def shown_at(self, index: int, time: float) -> "Frame":
        """The same picture at another place in the footage."""
        other = copy.copy(self)
        other.index, other.time = index, time
        return other

    def mirrored(self) -> "Frame":
        return Frame(self._picture, replace(self.info, mirrored=not self.info.mirrored), self.index, self.time)

    def for_encoding(self) -> av.VideoFrame:
        """As it is stored, in 4:2:0 with BT.709's colours and even sides."""
        picture = _reformat(self._picture, "yuv420p", (self._picture.width // 2 * 2, self._picture.height // 2 * 2))
        picture.pict_type = PictureType.NONE
        return picture

    def sample(self, matrix: np.ndarray, width: int, height: int) -> np.ndarray:
        """Resample part of the picture, at a cost that does not depend on the picture's size.

        Args:
            matrix: (2, 3) affine map from a pixel of the result to a pixel of the frame.
            width, height: The result's size; both even.

        Returns:
            (height, width, 3) RGB bytes, black outside the frame.
        """
        source = self._picture
        full_range = source.color_range == ColorRange.JPEG or source.format.name.startswith("yuvj")
        planes = [
            self._warp(0, matrix, (width, height), 1, 0 if full_range else 16),
            *(self._warp(plane, matrix, (width // 2, height // 2), 2, 128) for plane in (1, 2)),
        ]
        packed = np.frombuffer(b"".join(plane.tobytes() for plane in planes), np.uint8)
        patch = av.VideoFrame.from_numpy_buffer(packed.reshape(-1, width), "yuv420p")
        patch.colorspace, patch.color_range = source.colorspace, ColorRange.JPEG if full_range else ColorRange.MPEG
        return _reformat(patch, "rgb24", (width, height)).to_ndarray()

    def grey(self, matrix: np.ndarray, width: int, height: int) -> np.ndarray:
        """As `sample`, for brightness alone: (height, width) bytes."""
        return np.asarray(self._warp(0, matrix, (width, height), 1, 0))

    def image(self, size: tuple[int, int] | None = None) -> Image.Image:
        """The whole picture in RGB, at its displayed size unless a (width, height) is given."""
        width, height = size or (self.info.width, self.info.height)
        stored = (height, width) if self.info.rotation % 180 else (width, height)
        return as_displayed(Image.fromarray(_reformat(self._picture, "rgb24", stored).to_ndarray()), self.info)

    def _warp(self, index: int, matrix: np.ndarray, size: tuple[int, int], coarseness: int, fill: int) -> Image.Image:
        plane, step = self._picture.planes[index], self._line_step
        shape = (plane.width, plane.height // step)
        image = Image.frombuffer("L", shape, plane, "raw", "L", plane.line_size * step, 1)  # type: ignore[arg-type]
        to_frame = np.vstack([matrix, (0, 0, 1)]) @ _FROM_CORNERS
        to_plane = np.diag(shape) @ self._to_unit @ to_frame @ np.diag([coarseness, coarseness, 1])
        to_plane[1, 2] += (step - 1) / 4  # the lines kept lie a little above the middle of each pair
        if abs(np.linalg.det(to_plane[:, :2])) < 2.5:
            return image.transform(
                size, Image.Transform.AFFINE, to_plane.ravel().tolist(), Image.Resampling.BILINEAR, fillcolor=fill
            )
        # When shrinking, the mean of four nearest samples aliases less than one bilinear sample, and is quicker.
        finer = (to_plane * (0.5, 0.5, 1)).ravel().tolist()
        return image.transform((2 * size[0], 2 * size[1]), Image.Transform.AFFINE, finer, fillcolor=fill).reduce(2)
