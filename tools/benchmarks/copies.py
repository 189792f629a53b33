"""Copies of a take's videos as other cameras would have filmed it: started later, slower, with sound, or distorted."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from scipy import sparse

from limber.addon.capture.formats.calibration import read_calibration, write_calibration
from limber.tracking_core.cameras.camera import Camera

_SOUND_RATE = 16000


def copy_take(take: Path, folder: Path, recut: list[tuple[float, int]], distortion: list[float], sound: bool) -> None:
    """Write a calibration and a video for each of `recut`: the seconds cut from its start, and its new frame rate."""
    cameras = read_calibration(take / "calibration.toml")
    if distortion:
        cameras = {name: replace(camera, distortion=np.array(distortion)) for name, camera in cameras.items()}
    write_calibration(folder / "calibration.toml", cameras)
    for (name, camera), (cut, fps) in zip(cameras.items(), recut, strict=False):
        _copy_video(take / f"{name}.mp4", folder / f"{name}.mp4", cut, fps, _lens(camera), sound)


def cropped(video: Path, path: Path, box: Sequence[float]) -> Path:
    """Write the part of a video within the left, top, right and bottom of `box`, which are shares of the picture."""
    with av.open(video) as source, av.open(path, "w") as copy:
        original = source.streams.video[0]
        left, top, right, bottom = (2 * np.rint(np.multiply(box, [original.width, original.height] * 2) / 2)).astype(
            int
        )
        stream = copy.add_stream("libx264", original.guessed_rate, {"crf": "14", "preset": "veryfast"})
        stream.width, stream.height = right - left, bottom - top
        for picture in source.decode(original):
            part = picture.to_ndarray(format="rgb24")[top:bottom, left:right]
            copy.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(part))))
        copy.mux(stream.encode())
    return path


def _copy_video(
    video: Path, path: Path, cut: float, fps: int, lens: Callable[[np.ndarray], np.ndarray], sound: bool
) -> None:
    """Frames between the original's are blended, as a long exposure would."""
    with av.open(video) as source, av.open(path, "w") as copy:
        original = source.streams.video[0]
        stream = copy.add_stream("libx264", fps, {"crf": "14", "preset": "veryfast"})
        stream.width, stream.height = original.width, original.height
        audio = copy.add_stream("aac", _SOUND_RATE) if sound else None
        count, before = 0, None
        for index, picture in enumerate(source.decode(original)):
            now = picture.to_ndarray(format="rgb24").astype(np.float32)
            while (early := index - (cut + count / fps) * float(original.average_rate or 0)) > -1e-6:
                blend = now if before is None else now + early * (before - now)
                copy.mux(stream.encode(av.VideoFrame.from_ndarray(np.rint(lens(blend)).astype(np.uint8))))
                count += 1
            before = now
        copy.mux(stream.encode())
        if audio:
            copy.mux([*audio.encode(_heard(cut, count / fps)), *audio.encode()])


def _lens(camera: Camera) -> Callable[[np.ndarray], np.ndarray]:
    """What the camera's distortion does to a picture (H, W, 3)."""
    if not camera.distortion.any():
        return lambda picture: picture
    width, height = camera.size
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).reshape(-1, 2)
    places = np.clip(camera.rays(pixels)[:, :2] * camera.focal + camera.centre, 0, np.array(camera.size) - 1.001)
    corners = places.astype(int)[:, None] + [(0, 0), (1, 0), (0, 1), (1, 1)]
    shares = (1 - np.abs(corners - places[:, None])).prod(-1).astype(np.float32)
    bilinear = sparse.csr_matrix(
        (shares.ravel(), (corners @ (1, width)).ravel(), 4 * np.arange(len(pixels) + 1)), (len(pixels),) * 2
    )
    return lambda picture: (bilinear @ picture.reshape(-1, 3)).reshape(picture.shape)


def _heard(start: float, seconds: float) -> av.AudioFrame:
    """Bursts of noise that every microphone in the room hears, under each one's own hiss."""
    rng, first = np.random.default_rng(0), round(start * _SOUND_RATE)
    room = rng.normal(0, 0.1, 60 * _SOUND_RATE) * (rng.random(600) < 0.2).repeat(_SOUND_RATE // 10)
    heard = room[first : first + round(seconds * _SOUND_RATE)]
    heard += np.random.default_rng(first).normal(0, 0.03, len(heard))
    block = av.AudioFrame.from_ndarray(heard.astype(np.float32)[None], "flt", "mono")
    block.sample_rate, block.pts = _SOUND_RATE, 0
    return block
