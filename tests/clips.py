"""Small videos for tests, written the ways that cameras and editors write them."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

DEMO = Path(__file__).resolve().parents[1] / "assets" / "demo" / "walk.mp4"


def demo_pictures(count=None):
    """The demo clip's first frames, (720, 1280, 3) RGB each."""
    with av.open(DEMO) as container:
        for index, picture in enumerate(container.decode(video=0)):
            if index == count:
                return
            yield picture.to_ndarray(format="rgb24")


def write_video(
    path,
    pictures,
    fps=30,
    *,
    times=None,
    codec="libx264",
    pixels="yuv420p",
    rotation=0,
    flips=(False, False),
    aspect=1,
    options=None,
    muxer=None,
    metadata=None,
):
    """Encode RGB `pictures`, as stored. `times` in seconds make the rate variable."""
    with av.open(str(path), "w", options=muxer or {}) as container:
        container.metadata.update(metadata or {})
        quick = {"preset": "ultrafast", "crf": "16"} if codec in ("libx264", "libx265") else {}
        stream = container.add_stream(codec, Fraction(fps).limit_denominator(1001), quick | (options or {}))
        if times is not None:
            stream.time_base = stream.codec_context.time_base = Fraction(1, 6000)
        if rotation or any(flips):
            stream.set_display_rotation(rotation, *flips)
        for index, pixels_in in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = pixels_in.shape[:2]
                stream.pix_fmt, stream.codec_context.sample_aspect_ratio = pixels, Fraction(aspect)
                stream.bit_rate = 0 if quick else 4_000_000
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels_in), "rgb24")
            picture.pts = index if times is None else round(times[index] * 6000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return Path(path)
