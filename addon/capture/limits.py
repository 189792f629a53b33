"""The largest input that Limber accepts. Anything larger is refused before tracking starts."""

from collections.abc import Iterable

MAX_SIDE = 8192  # pixels
MIN_SIDE = 64
MAX_SECONDS = 30 * 60  # tracked in one run; a range of a longer video is fine
MAX_VIEWS = 8
MAX_PEOPLE = 8
MAX_MODES = 100
MAX_TEXT_BYTES = 1 << 30
HEIGHT_RANGE = (0.5, 2.6)  # metres
FPS_RANGE = (1.0, 1000.0)
FOCAL_RANGE = (0.1, 100.0)  # against the picture's longer side


def is_possible_lens(focal: Iterable[float], centre: Iterable[float], size: Iterable[float]) -> bool:
    """Whether a lens in pixels suits pictures of `size`, as one in millimetres or in widths does not."""
    longest = max(size)
    is_near = all(abs(place) < 3 * longest for place in centre)
    return is_near and all(FOCAL_RANGE[0] <= length / longest <= FOCAL_RANGE[1] for length in focal)
