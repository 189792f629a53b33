"""Recorded shots, and their files."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from ...addon.capture.detect.blazepose import Landmarks, Region, keypoints_of
from ...addon.capture.files import replacing
from ...tracking_core.arrays import Bools, Floats
from ...tracking_core.cameras.camera import Camera
from ...tracking_core.learned.locator import Located, Locator, Reading
from ...tracking_core.observations import Keypoints


@dataclass(frozen=True)
class Shot:
    markers: Floats  # (T, P, 3), in body heights
    shape: Floats  # the skeleton's
    camera: Camera
    keypoints: Keypoints
    obeys_gravity: bool
    clear: bool  # nothing hides or cuts off the body
    located: Keypoints | None = None  # the keypoints as the locator has them


@dataclass(frozen=True)
class Crops:
    """Where the detector looked in a shot's T frames, and the locator's readings there."""

    squares: Floats  # (T, 5): a region's centre, side, angle, and whether it is mirrored
    local: Floats  # (T, J, LOCAL)
    whole: Floats  # (T, WHOLE)

    @classmethod
    def of(cls, regions: Sequence[Region], readings: Sequence[Reading]) -> "Crops":
        squares = np.array([[*region.centre, region.side, region.angle, region.mirrored] for region in regions])
        return cls(squares, np.array([each.local for each in readings], "f2"), np.array([r.whole for r in readings]))

    @property
    def regions(self) -> list[Region]:
        return [Region(square[:2], *square[2:4], bool(square[4])) for square in self.squares]


def with_located(shot: Shot, crops: Crops, locator: Locator) -> Shot:
    seen, answers = shot.keypoints, zip(*locator(Reading(crops.local.astype("f4"), crops.whole)), strict=True)
    found = [
        Landmarks(1, *parts, region).with_centres(Located(*answer), region)
        for *parts, region, answer in zip(
            seen.pixels, seen.confidence, seen.relative, crops.regions, answers, strict=True
        )
    ]
    return replace(shot, located=where_present(keypoints_of(seen.times, found), seen.found))


def where_present(keypoints: Keypoints, present: Bools) -> Keypoints:
    return replace(keypoints, confidence=keypoints.confidence * present[:, None])


def save(path: Path, shot: Shot, crops: Crops) -> None:
    parts = {f.name: getattr(part, f.name) for part in (shot.camera, shot.keypoints, crops) for f in fields(part)}
    with replacing(path) as partial:
        np.savez(partial, markers=shot.markers, shape=shot.shape, flags=[shot.obeys_gravity, shot.clear], **parts)


def load(path: Path) -> tuple[Shot, Crops]:
    with np.load(path) as saved:
        kinds = (Camera, Keypoints, Crops)
        camera, keypoints, crops = (kind(*(saved[f.name] for f in fields(kind))) for kind in kinds)
        return Shot(saved["markers"], saved["shape"], camera, keypoints, *saved["flags"]), crops
