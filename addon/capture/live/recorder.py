"""Keeping a stream as a video with its sound. What was written stays readable, however the recording ends."""

import itertools
import queue
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from ....tracking_core.errors import InputError
from ..media.frame import Frame
from .stream import Stream

_TICK, _SAMPLE_RATE = Fraction(1, 90000), 48000
_BACKLOG = 150  # frames and blocks of sound; a disk that falls further behind loses the next ones
# It is written in half-second pieces, and becomes an ordinary MP4 when it is closed.
_MUXER = {"movflags": "hybrid_fragmented", "frag_duration": "500000", "flush_packets": "1"}
_ENCODER = {"preset": "ultrafast", "tune": "zerolatency", "crf": "20", "g": "30"}
_BT_709, _LIMITED_RANGE = 1, 1
_PRIMING = 1024  # samples that AAC puts first. Were they before time 0, the muxer would shift the pictures.
_DRIFT = 0.08  # seconds by which the sound's own count may stray from the pictures' clock


def next_recording(folder: Path) -> Path:
    """A new empty file, numbered after all the others there."""
    folder.mkdir(parents=True, exist_ok=True)
    taken = (re.fullmatch(r"take_([0-9]{1,9})\b.*", path.name) for path in folder.iterdir())
    for number in itertools.count(1 + max((int(match[1]) for match in taken if match), default=0)):
        with suppress(FileExistsError):
            (path := folder / f"take_{number:03}.mp4").touch(exist_ok=False)
            return path
    raise AssertionError


class Recorder:
    """Of the `stream`'s frames from the next one until `close`.

    Attributes:
        start: The stream's seconds at the first frame; None until that has come.
        has_sound: Whether any was written.
    """

    def __init__(self, path: Path, stream: Stream, sound: Iterator[av.AudioFrame]) -> None:
        self.path, self.has_sound, self._stream = path, False, stream
        self.start: float | None = None
        self.error: InputError | None = None
        self._queue: queue.Queue[Frame | tuple[av.AudioFrame, float] | None] = queue.Queue()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()
        stream.tap = self._add
        threading.Thread(target=self._listen, args=(sound,), daemon=True).start()

    def close(self) -> None:
        self._stream.tap = None
        self._queue.put(None)
        self._writer.join()
        if self.start is None:
            self.path.unlink(missing_ok=True)

    def _add(self, item: Frame | tuple[av.AudioFrame, float]) -> None:
        if self.start is None and isinstance(item, Frame):
            self.start = item.time
        if self.start is not None and self._queue.qsize() < _BACKLOG:
            self._queue.put(item)

    def _listen(self, sound: Iterator[av.AudioFrame]) -> None:
        for block in sound:
            if not self._writer.is_alive():
                break
            self._add((block, time.monotonic() - self._stream.epoch - block.samples / block.sample_rate))

    def _write(self) -> None:
        items = iter(self._queue.get, None)
        if not isinstance(first := next(items, None), Frame):
            return
        try:
            with av.open(f"file:{self.path}", "w", "mp4", _MUXER) as container:
                video, sound = _video_stream(container, first), container.add_stream("aac", _SAMPLE_RATE, layout="mono")
                listener = _Sound()
                for item in itertools.chain([first], items):
                    if isinstance(item, Frame):
                        picture = item.for_encoding()
                        picture.pts, picture.time_base = round((item.time - first.time) / _TICK), _TICK
                        container.mux(video.encode(picture))
                        blocks = listener.silence_until(item.time - first.time - 1)
                    else:
                        blocks, self.has_sound = listener.placed(item[0], item[1] - first.time), True
                    for block in blocks:
                        container.mux(sound.encode(block))
                container.mux([*video.encode(), *sound.encode()])
        except (av.FFmpegError, OSError) as error:
            self.error = InputError(f"{self.path}: cannot be written ({error.strerror})")


def _video_stream(container: av.container.OutputContainer, first: Frame) -> av.VideoStream:
    info, picture = first.info, first.for_encoding()
    stream = container.add_stream("libx264", Fraction(info.fps).limit_denominator(1001), _ENCODER)
    stream.width, stream.height, stream.time_base = picture.width, picture.height, _TICK
    codec = stream.codec_context
    codec.time_base, codec.bit_rate, codec.thread_count = _TICK, 0, 1
    codec.colorspace, codec.color_range = _BT_709, _LIMITED_RANGE
    codec.sample_aspect_ratio = Fraction(info.pixel_aspect).limit_denominator(1000)
    stream.set_display_rotation(info.rotation, info.mirrored)
    return stream


class _Sound:
    """Blocks for the encoder that follow one another with no gap, and keep to the pictures' clock."""

    def __init__(self) -> None:
        self._resampler, self._samples = av.AudioResampler("fltp", "mono", _SAMPLE_RATE), _PRIMING

    def placed(self, block: av.AudioFrame, start: float) -> list[av.AudioFrame]:
        late = start - self._samples / _SAMPLE_RATE
        if late < -_DRIFT:
            return []
        block.pts = None
        gap = self.silence_until(start) if late > _DRIFT or self._samples == _PRIMING else []
        return gap + [self._next(each) for each in self._resampler.resample(block)]

    def silence_until(self, seconds: float) -> list[av.AudioFrame]:
        """The muxer holds pictures back while it waits for sound, so a silent take needs this too."""
        if (count := round(seconds * _SAMPLE_RATE) - self._samples) <= 0:
            return []
        block = av.AudioFrame.from_ndarray(np.zeros((1, count), "f4"), "fltp", "mono")
        block.sample_rate = _SAMPLE_RATE
        return [self._next(block)]

    def _next(self, block: av.AudioFrame) -> av.AudioFrame:
        block.pts, block.time_base = self._samples, Fraction(1, _SAMPLE_RATE)
        self._samples += block.samples
        return block
