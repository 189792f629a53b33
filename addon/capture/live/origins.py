"""Where live frames come from: a camera, a video that plays at its true speed, or a photograph."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import av
import numpy as np

from ..media.footage import IMAGE_SUFFIXES, Video, open_footage, opened_video, upright_picture
from ..media.footage_info import FootageInfo
from ..media.frame import Frame
from . import devices

_STILL_FRAMES = 45  # for which a photograph is shown, so that the filters settle


class Origin(Protocol):
    name: str
    is_timed: bool  # whether its frames come whether or not the last one has been read

    def frames(self) -> Iterator[Frame]:
        """Each as it happens, timed from the first."""
        ...

    def sound(self) -> Iterator[av.AudioFrame]:
        """Each block as it ends, from now on."""
        ...


def origin_of(source: str) -> Origin:
    path = Path(source)
    if not source or not (path.is_file() or path.is_dir()):
        return Webcam(source)
    return Photograph(path) if path.suffix.lower() in IMAGE_SUFFIXES else Playback(path)


class Webcam:
    is_timed = True

    def __init__(self, name: str) -> None:
        self.name, self._device = devices.camera_named(name)

    def frames(self) -> Iterator[Frame]:
        first, last = None, -np.inf
        for index, picture in enumerate(devices.camera_pictures(self.name, self._device)):
            first = picture.time if first is None else first
            last = max(picture.time - first, last + 0.001)  # Some drivers repeat a time.
            so_far = last + 1 / devices.RATE, index + 1
            info = FootageInfo(self.name, picture.width, picture.height, devices.RATE, *so_far)
            yield Frame(picture, info, index, last)

    def sound(self) -> Iterator[av.AudioFrame]:
        return devices.microphone_sound()


class Playback:
    is_timed = True

    def __init__(self, path: Path) -> None:
        self.name, self._footage = str(path), open_footage(path)
        self._began = np.inf

    def frames(self) -> Iterator[Frame]:
        for frame in self._footage.frames(np.arange(len(self._footage.times))):
            if frame.index:
                _wait_until(self._began + frame.time)
            yield frame
            self._began = min(self._began, time.monotonic() - frame.time)

    def sound(self) -> Iterator[av.AudioFrame]:
        if not isinstance(self._footage, Video):
            return
        with opened_video(self._footage.files[0]) as (container, _), suppress(av.FFmpegError, ValueError):
            for block in container.decode(audio=0) if container.streams.audio else ():
                end = (block.time or 0) - self._footage.first_time + block.samples / block.sample_rate
                while self._began == np.inf:
                    time.sleep(0.005)
                if self._began + end > time.monotonic() - 0.1:
                    _wait_until(self._began + end)
                    yield block


class Photograph:
    is_timed = False

    def __init__(self, path: Path) -> None:
        self.name, picture = str(path), upright_picture(path)
        self._picture = av.VideoFrame.from_ndarray(np.asarray(picture))
        self._info = FootageInfo(self.name, *picture.size, devices.RATE, _STILL_FRAMES / devices.RATE, _STILL_FRAMES)

    def frames(self) -> Iterator[Frame]:
        frame = Frame(self._picture, self._info, 0, 0.0)
        for index in range(_STILL_FRAMES):
            yield frame.shown_at(index, index / devices.RATE)

    def sound(self) -> Iterator[av.AudioFrame]:
        return iter(())


def _wait_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
