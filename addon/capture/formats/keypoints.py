"""Other detectors' keypoints, in our own order."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.body.anatomy import both_sides
from ....tracking_core.errors import InputError
from ....tracking_core.observations import KEYPOINT_NAMES
from ..media.numbering import Numbering
from .deeplabcut import read_deeplabcut
from .keypoint_json import read_keypoint_json
from .keypoint_layouts import COUNTS, Layout, layout_by_count, layout_by_names

_NEEDED = both_sides("Shoulder", "Elbow", "Wrist", "Hip")
_MOST_FRAMES = 10_000_000
_NORMALISED = 2  # No person in pixels keeps within this of the picture's corner.
_MOST_OUTSIDE = 0.2  # of the points that the detector is sure of


@dataclass(frozen=True)
class KeypointFile:
    """One camera's keypoints.

    Attributes:
        numbering: Of the frames, rising.
        counts: How many people each frame has.
        people: (N, K, 3), frame after frame: x, y and confidence, in the order of KEYPOINT_NAMES; 0 where not found.
    """

    path: Path
    numbering: Numbering
    counts: list[int]
    people: Floats
    warnings: list[str]

    @property
    def frames(self) -> list[Floats]:
        return np.split(self.people, np.cumsum(self.counts)[:-1])

    @property
    def sure_points(self) -> Floats:
        """(M, 2)."""
        return self.people[self.people[..., 2] > 0.5, :2]

    @property
    def is_normalised(self) -> bool:
        return bool(np.quantile(np.abs(self.sure_points), 0.9) < _NORMALISED)

    def in_pixels(self, size: tuple[int, int]) -> "KeypointFile":
        """For pictures of `size`, which they must fit. OpenPose can scale them to run from 0 or from -1 to 1."""
        if self.is_normalised:
            is_signed = np.quantile(self.sure_points, 0.1) < -0.05
            shares = (self.people[..., :2] + 1) / 2 if is_signed else self.people[..., :2]
            pixels = shares * np.subtract(size, 1) * (self.people[..., 2:] > 0)
            return replace(self, people=np.dstack([pixels, self.people[..., 2]]))
        outside = (np.abs(self.sure_points / size - 0.5) > 0.55).any(1)
        if outside.mean() > _MOST_OUTSIDE:
            x, y = self.sure_points[outside][outside.sum() // 2]
            raise InputError(
                f"{self.path}: {outside.mean():.0%} of its points, such as ({x:.0f}, {y:.0f}), lie outside "
                f"pictures of {size[0]}x{size[1]}; were they found at another size?"
            )
        return self


def read_keypoints(path: Path, fps: float = 30.0) -> KeypointFile:
    """From a file, or a folder with one file or with one for each frame."""
    if path.is_dir():
        files = [file for file in path.iterdir() if file.suffix.lower() in (".json", ".csv") and file.name[0] != "."]
        source = files[0] if len(files) == 1 else path
    elif path.suffix.lower() == ".h5":
        raise InputError(f"{path}: HDF5 is not read; have DeepLabCut save it as CSV")
    else:
        source = path
    is_table = source.suffix.lower() in (".csv", ".tsv", ".txt") and not source.is_dir()
    listing = read_deeplabcut(source) if is_table else read_keypoint_json(source, fps)
    ordered = sorted(zip(listing.numbering.numbers, listing.frames, strict=True), key=lambda frame: frame[0])
    people = _in_our_order(path, [person for _, frame in ordered for person in frame], listing.names)
    numbering = replace(listing.numbering, numbers=[number for number, _ in ordered])
    if not numbering.tick and numbering.numbers[-1] - numbering.numbers[0] > _MOST_FRAMES:
        raise InputError(f"{path}: its frame numbers span more than the limit of {_MOST_FRAMES}")
    return KeypointFile(path, numbering, [len(frame) for _, frame in ordered], people, listing.warnings)


def _in_our_order(path: Path, listed: list[Floats], names: list[str] | None) -> Floats:
    if len(counts := {len(person) for person in listed}) > 1:
        raise InputError(f"{path}: people have {' and '.join(map(str, sorted(counts)))} keypoints; all need the same")
    if not listed:
        raise InputError(f"{path}: nobody was found in it")
    theirs = np.array(listed)
    was_read = (np.abs(theirs) < 1e6).all(2) & (theirs[..., 2] > 0) & theirs[..., :2].any(2)
    theirs[~was_read] = 0
    ours = np.zeros((len(theirs), len(KEYPOINT_NAMES), 3))
    for points, name in zip(theirs.swapaxes(0, 1), _layout(path, theirs, names), strict=False):
        if name:
            ours[:, KEYPOINT_NAMES.index(name)] = points
    scores = ours[..., 2]
    if not scores.any():
        raise InputError(f"{path}: nobody was found in it")
    # Each detector has its own idea of a good score; ours gives a plainly visible point 1.
    ours[..., 2] = np.minimum(scores / np.quantile(scores[scores > 0], 0.7), 1)
    return ours


def _layout(path: Path, people: Floats, names: list[str] | None) -> Layout:
    if names:
        named = layout_by_names(names)
        if missing := [name for name in _NEEDED if name not in named]:
            raise InputError(f"{path}: none of its points ({', '.join(names[:6])}, ...) is named like {missing[0]}")
        return named
    layout = layout_by_count(people)
    if layout is None:
        known = ", ".join(map(str, COUNTS))
        raise InputError(f"{path}: people have {people.shape[1]} keypoints; Limber knows the layouts with {known}")
    return layout
