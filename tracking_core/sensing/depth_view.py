"""What a depth camera saw of one person, and what can be told from it with no search."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..body.skeleton import DEFAULT_HEIGHT
from ..cameras.camera import Camera
from .clouds import Cloud, Clouds
from .outlines import Outline, Silhouettes
from .room import Room
from .soles import floor_under, pitched

_ENOUGH = 400  # points, for a frame's statistics
_NINE_TENTHS = 0.87  # of the height: the level below which nine tenths of a standing person's front are
_SOLE_ERROR, _STAGE = 0.1, 0.35  # metres: soles that far from a floor are on it, or on something that is
_FRONT = 0.16  # square heights: a whole person's area, as a camera sees it


@dataclass(frozen=True)
class DepthView:
    """T frames of a fixed camera, in a world whose Z is up."""

    camera: Camera
    clouds: Clouds
    silhouettes: Silhouettes
    has_floor: bool  # whether Z = 0 is known to be the floor; otherwise it is about where the feet would be

    @classmethod
    def of(
        cls, sensed: Mapping[int, tuple[Cloud, Outline]], count: int, room: Room, camera: Camera, height: float | None
    ) -> "DepthView":
        """From what `sense` gave for some of `count` frames. The camera's pose is kept if the floor agrees with it."""
        clouds = Clouds.of({frame: cloud for frame, (cloud, _) in sensed.items()}, count)
        known_height, height = height, height or DEFAULT_HEIGHT
        scales = height * camera.focal[0] / clouds.clouds.points[:, :_ENOUGH, 2].mean(1)[clouds.rows]
        silhouettes = Silhouettes.of({frame: outline for frame, (_, outline) in sensed.items()}, scales)
        if standing := room.standing(camera):
            return cls(standing, clouds, silhouettes, True)
        if camera.rotations[0, 1, 2] > -0.6:  # The picture's down is not the world's, so the pose was never measured.
            camera = replace(camera, rotations=Camera.usual(camera.size).rotations)
        view = cls(camera, clouds, silhouettes, False)
        if not view._is_behind_something(room) and (on_soles := view._on_soles(known_height)):
            return on_soles
        lift = height - np.quantile(view.points(view.most_upright)[:, 2], 0.99)
        if abs(lift) < 0.2 * height and camera.positions.any():
            return view
        return replace(view, camera=camera.moved(np.eye(3), np.array([0, 0, lift])))

    def _is_behind_something(self, room: Room) -> bool:
        """Whether the person's lowest points have something nearer just under them, such as a table."""
        points = self.clouds.clouds.points[self.clouds.rows[self.most_upright], :_ENOUGH]
        lowest = points[np.argsort(points[:, 1])[-10:]]
        under = np.rint(room.camera.to_pixels(lowest + np.array([0, 0.08, 0]))).astype(int)
        x, y = np.clip(under, 0, np.subtract(room.camera.size, 1)).T
        return bool(np.median(np.broadcast_to(room.farthest, room.camera.size[::-1])[y, x] - lowest[:, 2]) < -0.35)

    def _on_soles(self, height: float | None) -> "DepthView | None":
        """With the floor where the soles are, if they are seen. A measured pose stays if they are near its floor."""
        clouds, upright = self.clouds.clouds, self.clouds.rows[self.most_upright]
        is_measured = self.camera.positions.any()
        camera = self.camera if is_measured else pitched(clouds, self.camera)
        floor = floor_under(clouds, camera, upright, height)
        if floor is None:
            return None
        if is_measured and -_SOLE_ERROR < floor < _STAGE:
            return replace(self, has_floor=floor < _SOLE_ERROR)
        return replace(self, camera=camera.moved(np.eye(3), np.array([0, 0, -floor])), has_floor=True)

    def points(self, frame: int) -> Floats:
        """Some of a frame's points (P, 3), in the world."""
        local = self.clouds.clouds.points[self.clouds.rows[frame], :_ENOUGH]
        return local @ self.camera.rotations[0] + self.camera.positions[0]

    @cached_property
    def most_upright(self) -> int:
        """A frame in which the person stands tall and shows much, with no arm raised that could pass for a head."""
        clouds, frames = self.clouds.clouds, np.flatnonzero(self.clouds.rows >= 0)
        levels = clouds.points[:, :_ENOUGH] @ self.camera.rotations[0, :, 2]
        chest, top = np.quantile(levels, [0.8, 0.995], 1) - np.quantile(levels, 0.02, 1)
        upright = chest >= 0.92 * np.quantile(chest, 0.95)
        return int(frames[(upright * clouds.area * (chest / top) ** 4).argmax()])

    def rough_height(self) -> float:
        """The person's height: to within a tenth over a floor, and otherwise only as far as their size rules it out."""
        measured = float(np.quantile(self.points(self.most_upright)[:, 2], 0.9)) / _NINE_TENTHS
        if_whole = float(np.sqrt(self.clouds.clouds.area.max() / _FRONT))
        return measured if self.has_floor else float(np.clip(measured, 0.8 * if_whole, 2.2 * if_whole))
