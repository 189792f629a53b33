import av
import numpy as np
import pytest
from clips import write_video

from limber.addon.capture.media.footage import open_footage
from limber.addon.capture.media.sound import read_sound

BLANK = np.zeros((60, 64, 64, 3), np.uint8)


def phone(path, room, start, rate, codec):
    """Two seconds from `start`, of a room whose sound is sampled at 8 kHz."""
    heard = np.interp(start + np.arange(2 * rate) / rate, np.arange(len(room)) / 8000, room)
    heard += np.random.default_rng(rate).normal(0, 0.05, len(heard))
    with av.open(str(path), "w") as container:
        video, audio = container.add_stream("mpeg4", 30, width=64, height=64), container.add_stream(codec, rate)
        block = av.AudioFrame.from_ndarray(heard.astype(np.float32)[None], "flt", "mono")
        block.sample_rate, block.pts = rate, 0
        for picture in BLANK:
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux([*video.encode(), *audio.encode(block), *audio.encode()])
    return read_sound(open_footage(path))


def test_offset_between_two_recordings(tmp_path):
    room = np.random.default_rng(0).normal(0, 0.1, 40000)
    first = phone(tmp_path / "a.mp4", room, 1.0, 48000, "aac")
    assert first.offset_of(phone(tmp_path / "b.mov", room, 0.387, 44100, "aac")) == pytest.approx(-0.613, abs=0.002)
    assert first.offset_of(phone(tmp_path / "c.mkv", room, 1.5, 16000, "flac")) == pytest.approx(0.5, abs=0.002)
    assert first.offset_of(phone(tmp_path / "d.mp4", room[::-1], 1.0, 44100, "aac")) is None


def test_a_silent_film(tmp_path):
    assert read_sound(open_footage(write_video(tmp_path / "a.mp4", BLANK))) is None
