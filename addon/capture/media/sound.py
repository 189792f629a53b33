"""A video's sound, reduced to what synchronisation needs."""

from contextlib import suppress
from dataclasses import dataclass

import av
import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.synchronisation import sound_offset
from .footage import Footage, Video, opened_video

_RATE = 4000
_LONGEST = 300  # seconds that are listened to


@dataclass(frozen=True)
class Sound:
    samples: Floats  # mono
    start: float  # seconds from the first frame

    def offset_of(self, other: "Sound") -> float | None:
        """How much later the other sound's video starts than this one's, if the sounds show it."""
        lag = sound_offset(self.samples, other.samples, _RATE)
        return None if lag is None else lag + self.start - other.start


def read_sound(footage: Footage) -> Sound | None:
    """None where there is no sound, or under half a second of it can be decoded."""
    if not isinstance(footage, Video):
        return None
    resampler, parts, start = av.AudioResampler("flt", "mono", _RATE), [], None
    with opened_video(footage.files[0]) as (container, _), suppress(av.FFmpegError, ValueError):
        for block in container.decode(audio=0) if container.streams.audio else ():
            start = (block.time or 0.0) if start is None else start
            parts += [part.to_ndarray()[0] for part in resampler.resample(block)]
            if (block.time or 0.0) - start > _LONGEST:
                break
    if start is None or sum(map(len, parts)) < _RATE / 2:
        return None
    return Sound(np.nan_to_num(np.concatenate(parts)), start - footage.first_time)
