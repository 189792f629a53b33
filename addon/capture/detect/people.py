"""The people who were found in one shot of one piece of footage, by any detector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints

_OUTRANKS = 1e6  # times anyone else's prominence


@dataclass(frozen=True)
class Masks:
    """The network's masks of one person on N frames, each over that frame's crop."""

    times: Floats  # (N,) seconds
    to_picture: Floats  # (N, 2, 3): affine, from a mask's pixel (x, y) to the picture's
    values: NDArray[np.uint8]  # (N, 128, 128): 255 times the chance that a pixel is the person


@dataclass(frozen=True)
class Person:
    """Times are seconds from the footage's first frame."""

    keypoints: Keypoints
    prominence: float  # grows with size, activity and time on screen
    masks: Masks | None = None


@dataclass(frozen=True)
class Detections:
    people: tuple[Person, ...]  # the most prominent first
    warnings: tuple[str, ...] = ()
    camera_moves: bool = False
    span: tuple[float, ...] = ()  # the seconds of the shot's first and last frame, if the footage has cuts


def nobody_in(path: str) -> InputError:
    return InputError(
        f"{path}: nobody was found in it whose body can be made out. For a costume or a character, use Render "
        "Templates and turn Detector off (--no-detector --bank)"
    )


def nobody_at(path: str, pixel: Sequence[float], time: float) -> InputError:
    return InputError(f"{path}: nobody was found at pixel {pixel[0]:g}, {pixel[1]:g} at {time:g} s")


def with_subject(found: Detections, index: int) -> Detections:
    """With that one of the people far ahead of the others."""
    others = found.people[:index] + found.people[index + 1 :]
    subject = replace(found.people[index], prominence=_OUTRANKS * found.people[0].prominence)
    return replace(found, people=(subject, *others))


def led_by(found: Detections, subject: Sequence[float], path: str) -> Detections:
    """With the person first whose keypoints lie closest about a pixel x, y at some seconds.

    Raises:
        InputError: If nobody's are near it.
    """
    *pixel, time = subject
    distances = np.full(len(found.people), np.inf)
    for index, person in enumerate(found.people):
        seen = person.keypoints.at(np.array([time]))
        if len(points := seen.pixels[0, seen.confidence[0] > 0]) > 1:
            distances[index] = np.linalg.norm(points - pixel, axis=1).min() / np.ptp(points, axis=0).max()
    if distances.min() > 0.3:
        raise nobody_at(path, pixel, time)
    return with_subject(found, int(distances.argmin()))
