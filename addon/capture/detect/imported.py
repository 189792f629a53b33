"""People from another detector's keypoint files, which say who is in each frame but not who is who."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints
from ..media.footage import Footage
from ..media.footage_info import FootageInfo
from ..media.frame import Frame
from .people import Detections, Person

_USUAL_SIZES = ((640, 480), (1280, 720), (1920, 1080), (3840, 2160), (7680, 4320))
_LEAST_POINTS = 5
_MOST_TRACKS = 24


class KeypointFootage(Footage):
    """Stands in for footage of which only the keypoints are at hand. It has times and a size, but no frames."""

    def __init__(self, path: Path, frames: dict[int, Floats], fps: float, size: tuple[int, int] | None) -> None:
        """Without a `size`, the smallest usual one that holds the keypoints is taken."""
        self.files, self.warnings = [path], []
        self.times = np.arange(max(frames) - min(frames) + 1) / fps
        if size is None:
            reach = np.quantile(np.concatenate(list(frames.values()))[..., :2].reshape(-1, 2), 0.99, 0)
            sizes = [turned for usual in _USUAL_SIZES for turned in (usual, usual[::-1])]
            size = next((size for size in sizes if (reach < 1.02 * np.array(size)).all()), sizes[-2])
        duration = len(self.times) / fps
        self.info = FootageInfo(str(path), *size, fps, duration, len(self.times), has_pictures=False)

    def frames(self, indices: np.ndarray) -> Iterator[Frame]:
        return iter(())


def link_people(path: Path, frames: dict[int, Floats], footage: Footage, indices: np.ndarray) -> Detections:
    """Follow the people of `read_keypoints` through the `indices` of their footage, by where they stand."""
    count = footage.info.frame_count
    first = min(frames) if not footage.info.has_pictures else int(min(frames) > 0 and max(frames) == count)
    if max(frames) - first > 1.02 * count + 2:
        raise InputError(f"{path}: reaches frame {max(frames)}, but {footage.info.path} has {count} frames")
    times = footage.times[indices]
    tracks: list[dict[int, Floats]] = []
    for row, index in enumerate(indices.tolist()):
        people = [person for person in frames.get(index + first, ()) if (person[:, 2] > 0).sum() >= _LEAST_POINTS]
        tracks = sorted(tracks, key=lambda track: -len(track))[:_MOST_TRACKS]
        costs = np.array([[_cost(track, person, row, times) for track in tracks] for person in people])
        pairs = zip(*linear_sum_assignment(np.minimum(costs, 1).reshape(len(people), len(tracks))), strict=True)
        owners = {person: track for person, track in pairs if costs[person, track] < 1}
        for number, person in enumerate(people):
            if number in owners:
                tracks[owners[number]][row] = person
            else:
                tracks.append({row: person})
    found = sorted((_person(track, times) for track in tracks if len(track) > 1), key=lambda person: -person.prominence)
    if not found:
        raise InputError(f"{path}: nobody was found in it")
    return Detections(tuple(person for person in found if person.prominence > 0.1 * found[0].prominence))


def _size(person: Floats) -> float:
    return float(np.ptp(person[person[:, 2] > 0, :2], axis=0).max()) + 1


def _cost(track: dict[int, Floats], person: Floats, row: int, times: Floats) -> float:
    """Under 1 if `person` can be the track's next detection. The longer the gap, the further they may have gone."""
    last_row, last = next(reversed(track.items()))
    both = (last[:, 2] > 0) & (person[:, 2] > 0)
    if not both.any():
        return 1.0
    gap, sizes = times[row] - times[last_row], sorted((_size(last), _size(person)))
    moved = np.linalg.norm(last[both, :2] - person[both, :2], axis=1).mean() / sizes[1]
    # A track that has waited, or is young, yields to one that is neither.
    return float(moved / (0.4 + 1.5 * gap) + 0.7 * (1 - sizes[0] / sizes[1]) + min(gap, 0.4) + 0.1 / len(track))


def _person(track: dict[int, Floats], times: Floats) -> Person:
    values = np.zeros((len(times), *next(iter(track.values())).shape), np.float32)
    values[list(track)] = list(track.values())
    prominence = sum(_size(person) ** 2 * person[:, 2].mean() for person in track.values())
    return Person(Keypoints(times, values[..., :2], values[..., 2]), float(prominence))
