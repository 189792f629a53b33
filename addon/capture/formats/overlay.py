"""A video of the tracked figures over their footage. Several views are shown side by side."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from ....tracking_core.arrays import Floats
from ....tracking_core.body.anatomy import marker_indices
from ....tracking_core.body.hand import hand_model
from ....tracking_core.body.prismatic import LINKS, STARTS, FigurePerformance
from ....tracking_core.errors import InputError
from ....tracking_core.progress import Report, ignore
from ....tracking_core.take import Performance, View
from ..acting.mask import load_mask
from ..files import replacing
from ..media.footage import open_footage, opened_video, probe
from ..media.footage_info import FootageInfo
from ..take_file import TakeFile

Colour = tuple[int, int, int]
Chains = list[tuple[list[int], Colour | None]]  # points to join, and their colour unless it is the trunk's

SUFFIXES = (".mp4", ".mov", ".mkv")
_LONGEST_SIDE = 1280
_ENCODER = "Limber overlay"  # in the one tag that an editor does not copy into what it makes of a video
_LINGER = 30  # frames for which someone who is not seen is still drawn
_LIMB_CHAINS = (
    ("Shoulder", "Elbow", "Wrist", "Index", "Pinky", "Wrist"),
    ("Hip", "Knee", "Ankle", "Heel", "Ball", "Toe"),
    ("Ankle", "Ball"),
)
_TRUNK_CHAINS = (
    ("LeftHip", "Back", "RightHip", "LeftHip"),
    ("Back", "Neck", "Head", "Crown"),
    ("LeftShoulder", "Neck", "RightShoulder"),
    ("Head", "Nose"),
)
_SIDE_COLOURS = {"Left": (255, 150, 30), "Right": (40, 190, 255)}
_PERSON_COLOURS = ((255, 255, 255), (120, 255, 120), (255, 110, 230), (255, 240, 80))
_FAINT, _FACE_COLOUR = (170, 170, 170), (150, 255, 150)
_FINGER_CHAINS = [[0, *range(first, first + 4)] for first in range(1, 21, 4)] + [[5, 9, 13, 17]]
_CHAINS: Chains = [
    *((marker_indices(*chain), None) for chain in _TRUNK_CHAINS),
    *(
        (marker_indices(*(side + name for name in chain)), colour)
        for side, colour in _SIDE_COLOURS.items()
        for chain in _LIMB_CHAINS
    ),
]
_FLAT_CHAINS: Chains = [
    ([start, end], next((colour for side, colour in _SIDE_COLOURS.items() if link.name.startswith(side)), None))
    for end, (start, link) in enumerate(zip(STARTS, LINKS, strict=True), 1)
]


def check_overlay_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: an overlay's name must end with one of {', '.join(SUFFIXES)}")


def is_overlay(path: Path) -> bool:
    """Whether `write_overlay` wrote the file."""
    with suppress(InputError), opened_video(path) as (_, stream):
        return _ENCODER in stream.metadata.values()
    return False


def check_footage(take_file: TakeFile) -> None:
    """Refuse to draw over footage that is gone, or is not what was tracked."""
    for info in take_file.footage:
        if info.has_pictures:
            now = probe(info.path, take_file.job.fps)
            if (now.width, now.height, now.frame_count) != (info.width, info.height, info.frame_count):
                raise InputError(f"{info.path}: is not as it was when it was tracked, so no overlay can be drawn on it")


def write_overlay(path: Path, take_file: TakeFile, with_modes: bool = False, report: Report = ignore) -> None:
    """Draw each person, left limbs orange and right limbs blue; `with_modes`, every hypothesis in grey behind them."""
    check_overlay_name(path)
    take = take_file.take
    columns = math.ceil(math.sqrt(len(take.views)))
    rows, first = math.ceil(len(take.views) / columns), np.array(take.views[0].camera.size)
    scale = min(1, _LONGEST_SIDE * min(columns, 1.5) / (first * (columns, rows)).max())
    width, height = (2 * max(round(side * scale / 2), 1) for side in first)
    panels = [
        _drawn(take_file, view, info, (width, height), with_modes)
        for view, info in zip(take.views, take_file.footage, strict=True)
    ]
    rate = Fraction(1 / (take.times[1] - take.times[0])).limit_denominator(1001)
    with replacing(path) as partial, av.open(f"file:{partial}", "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "21"})
        stream.width, stream.height, stream.pix_fmt = columns * width, rows * height, "yuv420p"
        stream.metadata["encoder"] = _ENCODER
        sheet = Image.new("RGB", (stream.width, stream.height))
        for frame, images in enumerate(zip(*panels, strict=True)):
            for place, image in enumerate(images):
                sheet.paste(image, (place % columns * width, place // columns * height))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(sheet))))
            report(frame / len(take.times))
        container.mux(stream.encode())


def _drawn(
    take_file: TakeFile, view: View, info: FootageInfo, box: tuple[int, int], with_modes: bool
) -> Iterator[Image.Image]:
    """One view's picture, fitted into `box`, with its figures, for each of the take's frames."""
    scale = min(box[0] / info.width, box[1] / info.height)
    size = (max(round(info.width * scale), 1), max(round(info.height * scale), 1))
    people: Sequence[Performance | FigurePerformance] = take_file.figures or take_file.take.performances
    for row, image in _pictures(take_file.take.times - view.start, info, size):
        for person, colour in zip(people, itertools.cycle(_PERSON_COLOURS)):
            if isinstance(person, Performance) and not person.has_body:
                continue
            if not person.seen[max(0, row - _LINGER) : row + _LINGER].any():
                continue
            modes = person.hypotheses.states[row, np.isfinite(person.hypotheses.log_heights[row]) & with_modes]
            states = np.vstack([modes, person.states[row]])
            if isinstance(person, FigurePerformance):
                pixels, chains = person.figure.pose(states).joints, _FLAT_CHAINS
            else:
                pixels = view.camera.project(person.skeleton.pose(states).markers, np.full(len(states), row))
                chains = _CHAINS
            _draw(ImageDraw.Draw(image), (pixels + 0.5) * scale - 0.5, chains, colour)
        for person in take_file.take.performances:
            _draw_parts(ImageDraw.Draw(image), person, view, row, scale)
        yield image


def _draw_parts(canvas: ImageDraw.ImageDraw, person: Performance, view: View, row: int, scale: float) -> None:
    """The fingers and the face's outlines, where they were read."""
    height = person.skeleton.height
    for index, (part, colour) in enumerate(zip(person.parts, [*_SIDE_COLOURS.values(), _FACE_COLOUR], strict=True)):
        if part is None or not part.confidence[row]:
            continue
        state = part.states[row].astype(float)
        if part is person.face:
            points, lines = load_mask().posed(state, height), load_mask().lines.tolist()
        else:
            points, lines = hand_model(index, height).pose(state[None]).markers[0], _FINGER_CHAINS
        pixels = np.clip((view.camera.project(points[None], np.array([row]))[0] + 0.5) * scale - 0.5, -1e4, 1e4)
        for line in lines:
            canvas.line(pixels[line].ravel().tolist(), colour, 1 if part is person.face else 2)


def _pictures(times: Floats, info: FootageInfo, size: tuple[int, int]) -> Iterator[tuple[int, Image.Image]]:
    """For each of `times`, the nearest picture, and which of `times` it shows: slow footage repeats its pictures."""
    if not info.has_pictures:
        yield from ((row, Image.new("RGB", size)) for row in range(len(times)))
        return
    footage = open_footage(info.path, info.fps)
    indices = footage.nearest(times)
    frames, frame = footage.frames(np.unique(indices)), None
    for index, row in zip(indices, np.interp(footage.times[indices], times, np.arange(len(times))), strict=True):
        if frame is None or frame.index < index:
            frame = next(frames, frame)
        yield round(row), frame.image(size) if frame else Image.new("RGB", size)


def _draw(canvas: ImageDraw.ImageDraw, figures: Floats, chains: Chains, trunk_colour: Colour) -> None:
    """Markers in pixels (N, P, 2); the last figure is the result and the others are hypotheses."""
    figures = np.clip(figures, -1e4, 1e4)
    for figure in figures[:-1]:
        for chain, _ in chains:
            canvas.line(figure[chain].ravel().tolist(), _FAINT)
    width = int(np.clip(np.ptp(figures[-1], axis=0).max() / 80, 3, 6))
    for chain, colour in chains:
        canvas.line(figures[-1, chain].ravel().tolist(), (0, 0, 0), width + 2, "curve")
        canvas.line(figures[-1, chain].ravel().tolist(), colour or trunk_colour, width, "curve")
