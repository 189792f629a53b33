"""One person's hands and face, from what each view read of them."""

from collections.abc import Sequence
from typing import Any

from ...arrays import Floats
from ...cameras.camera import Camera
from ...filters.kalman import Kalman
from ...filters.mht import MultipleHypotheses
from ...filters.problem import Tracker
from ...progress import Report, ignore, part_of
from ...readings import Readings
from ...take import Part
from ..presets import Search
from .face import solve_face
from .hands import solve_hand
from .parts import Seen

FACE = 2  # among the parts, after the left hand and the right
_LEAST_READINGS = 3.0  # A network now and then sees a hand or a face in anything, but not for long.


def tracker_for(part: int, search: Search) -> Tracker[Any]:
    """The face has one mode. Particles cannot find a hand's narrow peak, so there the MHT stands in for them."""
    if part == FACE or search.tracker == "kalman":
        return Kalman(iterations=1 if part == FACE else 3)
    return MultipleHypotheses(min(search.modes, 3), samples=0, iterations=2, restart_cost=25, weakest=30)


def solve_parts(
    times: Floats,
    views: Sequence[Sequence[Readings | None]],
    cameras: Sequence[Camera],
    height: float,
    guides: Floats | None,
    search: Search,
    smoothness: float,
    report: Report = ignore,
) -> list[Part | None]:
    """The left hand, the right hand and the face, or None for one that was hardly seen.

    Args:
        views: For each of the `cameras`, its readings of those three, on the take's clock.
        guides: From `steering.guides`, if there is a body.
    """
    parts: list[Part | None] = []
    for part, readings in enumerate(zip(*views, strict=True)):
        own = {view: each.on_frames(times) for view, each in enumerate(readings) if each}
        if sum((each.presence**2).sum() for each in own.values()) < min(_LEAST_READINGS, len(times) / 4):
            parts.append(None)
            continue
        guide = None if guides is None else guides[part]
        seen = Seen(times, list(own.values()), [cameras[view] for view in own], height, guide)
        settings = tracker_for(part, search), smoothness, part_of(report, part, FACE + 1)
        parts.append(solve_face(seen, *settings) if part == FACE else solve_hand(part, seen, *settings))
    return parts
