"""From footage to the keypoints of the people in it, remembered between runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints
from ....tracking_core.progress import Report, ignore
from ..media.footage import Footage, open_footage
from ..media.frame import Frame
from ..stage.camera_motion import Thumbnails
from ..store.cache import cached
from .appearance import Appearance
from .blazepose import MASK_SIZE
from .detector import Detection
from .follower import Follower, Pace, Watcher, crowds
from .resuming import resuming_detector
from .tracks import Track, join_tracks

_LEAST_SIZE = 0.35  # against the most prominent person; anyone smaller is a bystander
_EVERY_FRAME = Pace()
VERSION = 7  # raise it when the same footage would give other detections, so that cached ones are not reused


@dataclass(frozen=True)
class Masks:
    """The network's masks of one person on N frames, each over that frame's crop."""

    times: Floats  # (N,) seconds
    to_picture: Floats  # (N, 2, 3): affine, from a mask's pixel (x, y) to the picture's
    values: NDArray[np.uint8]  # (N, 128, 128): 255 times the chance that a pixel is the person


@dataclass(frozen=True)
class Person:
    """One person in one piece of footage. Times are seconds from its first frame."""

    keypoints: Keypoints
    prominence: float  # grows with size and time on screen
    appearance: Appearance | None = None
    masks: Masks | None = None


@dataclass(frozen=True)
class Detections:
    people: tuple[Person, ...]  # the most prominent first
    warnings: tuple[str, ...] = ()
    camera_moves: bool = False


def detect_people(
    footage: Footage,
    indices: np.ndarray,
    people: int | None = 1,
    mask_every: int = 0,
    cache: str | Path | None = None,
    report: Report = ignore,
    pace: Pace = _EVERY_FRAME,
    watcher: Watcher | None = None,
) -> Detections:
    """Find and follow the people in some frames of `footage`.

    Args:
        indices: The frames to look at, from `Footage.select`.
        people: How many are wanted, or None for everyone. Their rivals in size are returned too.
        mask_every: Keep a mask about once in this many of those frames; 0 for none.
        cache: A folder in which to keep the result, and to look for it first.
        pace: The keypoints have no rows for the frames that it passes over.
        watcher: Told of every detection, unless the result comes from the cache.

    Raises:
        InputError: If nobody is found.
    """
    thumbnails = Thumbnails(footage.info)

    def reporting(frames: Iterator[Frame]) -> Iterator[Frame]:
        for count, frame in enumerate(frames):
            report(count / len(indices))
            thumbnails.watch(frame)
            yield frame

    def detect() -> Detections:
        with resuming_detector(cache, footage.files, VERSION) as detector:
            follower = Follower(detector, footage.info, people, mask_every, pace, watcher)
            tracks = follower.follow(reporting(footage.frames(indices)))
        times = np.array(follower.times)
        tracks = [track for track in tracks if _is_person(track, times, thumbnails)]
        # A lone subject who is lost costs the rest of the take, so they are known again more readily.
        tracks = join_tracks(tracks, 1.3 if people == 1 else 1)
        tracks = [track for rank, track in enumerate(tracks) if not _is_ghost(track, tracks[:rank])]
        found = tuple(_person(track, times) for track in tracks if track.side > _LEAST_SIZE * tracks[0].side)
        return Detections(
            found, tuple(footage.warnings), thumbnails.show_motion([person.keypoints for person in found])
        )

    settings = (VERSION, footage.times[indices].tobytes().hex(), people, mask_every, pace)
    found = cached(cache, footage.files, settings, Detections, detect)
    if not found.people:
        raise InputError(f"{footage.info.path}: nobody was found in it")
    return found


def subject_keypoints(path: str | Path, cache: str | Path | None = None) -> Keypoints:
    """The most prominent person's keypoints through a whole video."""
    footage = open_footage(path)
    return detect_people(footage, footage.select(), cache=cache).people[0].keypoints


def _is_person(track: Track, times: np.ndarray, thumbnails: Thumbnails) -> bool:
    """The network also finds people in furniture and shadows, but briefly, with doubt, or where nothing moves."""
    seconds = track.last.time - track.first.time if len(track.detections) < 0.8 * len(times) else np.inf
    if track.doubt > min(0.1, 0.02 * (seconds - 0.2)):
        return False
    return track.doubt < 0.001 or thumbnails.show_life(track.keypoints(times))


def _is_ghost(track: Track, others: Sequence[Track]) -> bool:
    """For a moment, the network can make one more figure out of people who overlap."""

    def lies_on_another(ghost: Detection) -> bool:
        regions = (seen.region for other in others for seen in other.detections if seen.time == ghost.time)
        return any(crowds(region, ghost.region) for region in regions)

    return track.last.time - track.first.time < 1 and all(map(lies_on_another, track.detections))


def _person(track: Track, times: np.ndarray) -> Person:
    masked = [seen for seen in track.detections if seen.landmarks.mask is not None]
    masks = Masks(
        np.array([seen.time for seen in masked]),
        np.array([seen.crop.matrix(MASK_SIZE) for seen in masked]),
        np.array([seen.landmarks.mask for seen in masked]),
    )
    return Person(track.keypoints(times), track.prominence, track.appearance, masks if masked else None)
