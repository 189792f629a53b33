"""Videos and image sequences, read as a stream of upright frames with their real times."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream
from PIL import Image, ImageOps

from ....tracking_core.errors import InputError
from ....tracking_core.take import frames_per_step, take_rate
from ..limits import FPS_RANGE, MAX_SECONDS, MAX_SIDE, MIN_SIDE
from .footage_info import FootageInfo
from .frame import Frame
from .metadata import image_focal_length, image_orientation, video_focal_length, video_orientation
from .numbering import Numbering
from .sequences import NumberedFiles, numbered_files

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".tga", ".ppm", ".pgm")
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders for these drop the alpha


class Footage(ABC):
    """A source of frames.

    Attributes:
        times: (frames,) seconds from the first frame, rising.
        files: What the frames are read from.
        numbering: Of the files, if there is one for each frame.
        warnings: What was wrong with the footage, though it could be used. Reading frames may add to these.
    """

    info: FootageInfo
    times: np.ndarray
    files: list[Path]
    warnings: list[str]
    numbering: Numbering | None = None

    @abstractmethod
    def frames(self, indices: np.ndarray) -> Iterator[Frame]:
        """The frames at these rising indices. Those that are too damaged to decode are left out."""

    def select(self, start: float = 0.0, end: float | None = None, every_frame: bool = False) -> np.ndarray:
        """Indices of the frames from `start` to `end` seconds, fast footage thinned to the take's rate."""
        slack = 0.25 / self.info.fps
        inside = np.flatnonzero(
            (self.times >= start - slack) & (self.times <= (np.inf if end is None else end) + slack)
        )
        if len(inside) < 3:
            raise InputError(f"{self.info.path}: the range holds under three frames of its {self.info.duration:.2f} s")
        if self.times[inside[-1]] - self.times[inside[0]] > MAX_SECONDS:
            advice = "give a range" if end is None and not start else "give a shorter range"
            raise InputError(f"{self.info.path}: longer than the limit of {MAX_SECONDS // 60} minutes; {advice}")
        stride = frames_per_step(self.info.fps)
        if stride == 1 or every_frame:
            return inside
        # By time and not by count, so that a stretch of dropped frames is not thinned further.
        chosen = [inside[0]]
        for index in inside[1:]:
            if (self.times[index] - self.times[chosen[-1]]) * self.info.fps > stride - 0.5:
                chosen.append(index)
        return np.array(chosen if len(chosen) > 2 else inside)

    def nearest(self, times: np.ndarray) -> np.ndarray:
        """The index of the frame closest to each of `times`."""
        return np.searchsorted((self.times[:-1] + self.times[1:]) / 2, times)

    def keep_time_with(self, other: "Footage") -> None:
        """Put this matte or depth on the clock of the footage that it goes with, whose rate may vary."""
        ours, theirs = self.numbering, other.numbering
        if ours and theirs and ours.tick and ours.tick == theirs.tick:
            later = (ours.numbers[0] - theirs.numbers[0]) * ours.tick
            self.times = self.times + later * (abs(later) < other.info.duration)
        elif len(self.times) == len(other.times) and not (ours and ours.tick):
            self.times, self.info = other.times, replace(self.info, fps=other.info.fps, duration=other.info.duration)


class FileSequence(Footage):
    """A file for each frame. A gap in the numbers is a gap in time."""

    def __init__(self, numbered: NumberedFiles, fps: float) -> None:
        """For two files or more. Its `info` has no size yet."""
        self.files, self.numbering, self.warnings = numbered.files, numbered.numbering, numbered.warnings
        self.times = self.numbering.times(fps)
        fps = rate_of_names(self.files[0].parent, self.numbering, fps)
        duration = float(self.times[-1]) + 1 / fps
        self.info = FootageInfo(str(self.files[0]), 0, 0, fps, duration, len(self.files), is_sequence=True)


def rate_of_names(path: Path, numbering: Numbering, fps: float) -> float:
    """Frames a second: `fps`, unless the numbers are times."""
    if not numbering.tick:
        return fps
    rate = _usual_rate(numbering.times(fps), fps)
    if not 0.9 * FPS_RANGE[0] <= rate <= FPS_RANGE[1]:
        raise InputError(
            f"{path}: the numbers in its names neither count frames nor tell the time; number them 1, 2, 3"
        )
    return rate


def open_footage(path: str | Path, sequence_fps: float = 30.0) -> Footage:
    """Open a video, a folder of numbered images, or the sequence that an image belongs to."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return ImageSequence(path, sequence_fps)
    return Video(path)


def probe(path: str | Path, sequence_fps: float = 30.0) -> FootageInfo:
    return open_footage(path, sequence_fps).info


def take_frame(info: FootageInfo, index: int) -> int:
    """The frame on which the footage's `index`-th falls, in a take of all of it."""
    return round((index - index % frames_per_step(info.fps)) * take_rate(info.fps) / info.fps)


def _check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or min(width, height) < MIN_SIDE:
        raise InputError(f"{path}: {width}x{height} pixels; each side must be from {MIN_SIDE} to {MAX_SIDE}")


def _usual_rate(times: np.ndarray, claimed: float) -> float:
    """The claimed rate if the ordinary gaps bear it out; some containers round times to milliseconds."""
    gaps = np.diff(times)
    middle = np.sort(gaps)[len(gaps) // 2]
    rate = 1 / gaps[np.abs(gaps / middle - 1) < 0.4].mean()
    return claimed if abs(claimed - rate) < 3e-3 * rate else float(rate)


class Video(Footage):
    """A video file. Frames are counted and timed from its packets, as headers are often wrong."""

    def __init__(self, path: Path) -> None:
        self.files, self.warnings = [path], []
        if path.stat().st_size == 0:
            raise InputError(f"{path}: the file is empty")
        with opened_video(path) as (container, stream):
            if stream.codec_context.width:
                _check_size(path, stream.codec_context.width, stream.codec_context.height)
            # AVI and bare streams do not say when a picture is shown, only the order in which it is decoded.
            untimed = av.format.Flags.no_timestamps in av.format.Flags(container.format.flags)
            self._by_order = untimed or container.format.name == "avi"
            self._stamps = self._read_stamps(container, stream)
            promised, claimed_rate = _promised_seconds(container, stream), float(stream.guessed_rate or 0)
            tick, aspect = float(stream.time_base or 1), float(stream.sample_aspect_ratio or 1)
        with opened_video(path) as (container, stream):
            first = next(self._decode(container, stream), None)
        if first is None:
            raise InputError(f"{path}: no frame can be decoded; the file is damaged")
        if not self._by_order and first.pts is not None:
            self._stamps = self._stamps[self._stamps >= first.pts]  # a cut may leave frames before the first key frame
        if len(self._stamps) < 2:
            raise InputError(f"{path}: holds a single picture; tracking needs a video")
        self.times = (self._stamps - self._stamps[0]) * tick
        self.first_time = float(self._stamps[0] * tick)  # on the container's own clock
        fps = _usual_rate(self.times, claimed_rate)
        if fps > 1.1 * FPS_RANGE[1]:
            raise InputError(f"{path}: has {fps:.0f} frames a second; the limit is {FPS_RANGE[1]:g}")
        duration = float(self.times[-1]) + 1 / fps
        rotation, mirrored = video_orientation(first)
        size = (round(first.width * aspect), first.height)
        _check_size(path, *size)
        width, height = size[::-1] if rotation % 180 else size
        info = FootageInfo(str(path), width, height, fps, duration, len(self.times), rotation, aspect)
        self.info = replace(info, mirrored=mirrored, focal_length=video_focal_length(path))
        if promised > duration + max(0.25, 3 / fps):
            self.warnings.append(f"{path}: cut short; using the {duration:.1f} s that it holds of {promised:.1f} s")

    def frames(self, indices: np.ndarray) -> Iterator[Frame]:
        for index, picture in self.pictures(indices):
            yield Frame(picture, self.info, index, float(self.times[index]))

    def pictures(self, indices: np.ndarray, with_alpha: bool = False) -> Iterator[tuple[int, av.VideoFrame]]:
        """As `frames`, but as they are stored, and each with its index."""
        if not len(indices):
            return
        wanted, given, last = set(indices.tolist()), 0, -1
        with opened_video(self.files[0]) as (container, stream):
            # Threads that each decode a frame are the quickest kind, and leave Python's lock alone.
            stream.thread_type = "AUTO"
            if self.times[indices[0]] > 2 and not self._by_order:
                # Early, as some containers land on the key frame after the time asked for.
                container.seek(int(self._stamps[self.nearest(self.times[indices[0]] - 2)]), stream=stream)
            # In H.264 a picture that no other refers to can be left out. In HEVC, higher layers may still need it.
            may_skip = stream.codec_context.name == "h264" and not self._by_order
            unwanted = set(np.delete(self._stamps, indices).tolist()) if may_skip else set()
            other = _ALPHA_DECODERS.get(stream.codec_context.name) if with_alpha else None
            for picture in self._decode(container, stream, unwanted, other):
                index = (
                    last + 1 if self._by_order or picture.pts is None else int(self._stamps.searchsorted(picture.pts))
                )
                if index > last and index in wanted:
                    given += 1
                    yield index, picture
                last = max(last, index)
                if last >= indices[-1]:
                    break
        warning = f"{self.info.path}: {len(wanted) - given} damaged frames were left out"
        if given < len(wanted) - bool(self.warnings) and warning not in self.warnings:
            self.warnings.append(warning)

    def _read_stamps(self, container: InputContainer, stream: VideoStream) -> np.ndarray:
        """When each frame is shown, in the stream's ticks, without the frames that an edit list hides."""
        shown = (packet for packet in _packets(container, stream) if packet.size and not packet.is_discard)
        stamps = [packet.dts if self._by_order else packet.pts for packet in shown]
        if None in stamps:
            self._by_order = True
            step = 1 / ((stream.guessed_rate or 30) * (stream.time_base or 1))
            return np.arange(len(stamps)) * float(step)
        return np.unique(np.array(stamps, np.int64))

    @staticmethod
    def _decode(
        container: InputContainer, stream: VideoStream, unwanted: Container[int] = (), codec: str | None = None
    ) -> Iterator[av.VideoFrame]:
        decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r")) if codec else stream
        for packet in _packets(container, stream):
            stream.codec_context.skip_frame = "NONREF" if packet.pts in unwanted else "DEFAULT"
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:
                continue  # decoding recovers at a later frame


@contextmanager
def opened_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    try:
        # A playlist posing as a video must not reach the network.
        container = av.open(f"file:{path}", options={"protocol_whitelist": "file"}, metadata_errors="replace")
    except av.InvalidDataError as error:
        raise InputError(f"{path}: not a video, or damaged beyond reading") from error
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, VideoStream):
            raise InputError(f"{path}: holds no video")
        if stream.codec_context is None:
            raise InputError(f"{path}: its video format is not supported")
        yield container, stream


def _promised_seconds(container: InputContainer, stream: VideoStream) -> float:
    """How long the header says that the video is; 0 where it does not say."""
    ticks = stream.frames if container.format.name == "avi" else stream.duration
    if ticks and stream.time_base:
        return float(ticks * stream.time_base)
    # The container's own length may be that of a sound track.
    return (container.duration or 0) / av.time_base - (len(container.streams) > 1)


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    """The stream's packets, as far as they can be read, ending with the empty one that flushes the decoder."""
    try:
        yield from container.demux(stream)
    except av.FFmpegError:
        yield av.Packet()


class ImageSequence(FileSequence):
    def __init__(self, path: Path, fps: float) -> None:
        numbered = numbered_files(path, IMAGE_SUFFIXES, fps)
        if len(numbered.files) < 2:
            raise InputError(f"{path}: a single picture; tracking needs a video or numbered images")
        super().__init__(numbered, fps)
        width, height = upright_picture(self.files[0]).size
        with opened_image(self.files[0]) as first:
            (rotation, mirrored), focal_length = image_orientation(first), image_focal_length(first)
        self.info = replace(
            self.info, width=width, height=height, rotation=rotation, mirrored=mirrored, focal_length=focal_length
        )

    def frames(self, indices: np.ndarray) -> Iterator[Frame]:
        upright = replace(self.info, rotation=0, mirrored=False)  # Each image is turned by its own EXIF.
        for index in indices.tolist():
            try:
                image = upright_picture(self.files[index])
            except InputError as error:
                if (warning := f"{error}; left out") not in self.warnings:
                    self.warnings.append(warning)
                continue
            if image.size != (self.info.width, self.info.height):
                raise InputError(f"{self.files[index]}: its size differs from the first image's")
            yield Frame(av.VideoFrame.from_ndarray(np.asarray(image)), upright, index, float(self.times[index]))


def upright_picture(path: Path) -> Image.Image:
    with opened_image(path) as image:
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith("I;16"):  # Pillow would clip these to 8 bits, not scale them
            upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        return upright.convert("RGB")


@contextmanager
def opened_image(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            _check_size(path, *image.size)
            yield image
    except (OSError, SyntaxError, ValueError, TypeError, struct.error, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a readable image") from error
