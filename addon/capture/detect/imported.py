"""People from another detector's keypoint files, which say who is in each frame but not who is who."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.errors import InputError
from ....tracking_core.observations import Keypoints
from ..formats.keypoints import KeypointFile
from ..media.footage import Footage, rate_of_names
from ..media.footage_info import FootageInfo
from ..media.frame import Frame
from ..media.numbering import Numbering
from .people import Detections, Person

_USUAL_SIZES = ((640, 480), (1280, 720), (1920, 1080), (3840, 2160), (7680, 4320))
_LEAST_POINTS = 5
_MOST_TRACKS = 24


class KeypointFootage(Footage):
    """Stands in for footage of which only the keypoints are at hand. It has times and a size, but no frames."""

    def __init__(self, keypoints: KeypointFile, fps: float, size: tuple[int, int] | None) -> None:
        """Without a `size`, the smallest usual one that holds the keypoints is taken."""
        path, listed = keypoints.path, keypoints.numbering
        self.numbering = listed if listed.tick else Numbering(list(range(listed.numbers[0], listed.numbers[-1] + 1)))
        self.files, self.warnings, self.times = [path], [], self.numbering.times(fps)
        if len(self.times) < 3:
            raise InputError(f"{path}: holds {len(self.times)} frames of keypoints; tracking needs three or more")
        if size is None:
            reach = np.quantile(keypoints.sure_points, 0.99, 0)
            sizes = [turned for usual in _USUAL_SIZES for turned in (usual, usual[::-1])]
            size = next((size for size in sizes if (reach < 1.02 * np.array(size)).all()), sizes[-2])
        fps = rate_of_names(path, self.numbering, fps)
        duration = float(self.times[-1]) + 1 / fps
        self.info = FootageInfo(str(path), *size, fps, duration, len(self.times), has_pictures=False)

    def frames(self, indices: np.ndarray) -> Iterator[Frame]:
        return iter(())


def on_footage(keypoints: KeypointFile, footage: Footage) -> tuple[dict[int, Floats], float]:
    """The people (N, K, 3) by the index of their frame, and the seconds that the numbers give the first frame."""
    numbers, tick = keypoints.numbering.numbers, keypoints.numbering.tick
    count, fps = footage.info.frame_count, footage.info.fps
    own = {number: index for index, number in enumerate(footage.numbering.numbers)} if footage.numbering else {}
    shared, could_be_indices = len(own.keys() & numbers), numbers[0] == 0 and numbers[-1] < count
    if shared == len(numbers) or (shared > min(count, len(numbers)) / 2 and not could_be_indices):
        indices, origin = [own.get(number, -1) for number in numbers], min(own) * (tick or 1 / fps)
    elif tick:
        times, origin = keypoints.numbering.times(fps), numbers[0] * tick
        indices = list(range(count)) if len(numbers) == count else np.rint(times * fps).astype(int).tolist()
    else:
        first = _first_number(keypoints, count)
        indices, origin = [number - first for number in numbers], first / fps
    last, footage_name = max(indices), footage.info.path
    if last > 1.02 * count + 2:
        raise InputError(f"{keypoints.path}: reaches frame {last}, but {footage_name} has {count} frames")
    if last < 0.9 * count - 2:
        footage.warnings.append(f"{keypoints.path}: ends at frame {last}, but {footage_name} has {count} frames")
    footage.warnings += keypoints.warnings
    return dict(zip(indices, keypoints.frames, strict=True)), origin


def _first_number(keypoints: KeypointFile, count: int) -> int:
    """Of the first of a video's `count` frames. Pose2Sim synchronises by renumbering, and drops what falls under 1."""
    first, last = keypoints.numbering.numbers[0], keypoints.numbering.numbers[-1]
    was_renumbered = first == 1 and "pose-sync" in keypoints.path.absolute().parts[-3:]
    ends_with_the_video = last - first + 1 == count or last == count or was_renumbered
    return last + 1 - count if first > 0 and ends_with_the_video else 0


def link_people(path: Path, frames: dict[int, Floats], footage: Footage, indices: np.ndarray) -> Detections:
    """Follow the people of `on_footage` through the `indices` of their footage, by where they stand."""
    from scipy.optimize import linear_sum_assignment  # Slow to load, and our own detector does without.

    times = footage.times[indices]
    tracks: list[dict[int, Floats]] = []
    for row, index in enumerate(indices.tolist()):
        people = [person for person in frames.get(index, ()) if (person[:, 2] > 0).sum() >= _LEAST_POINTS]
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
