"""The largest input that Limber accepts. Anything larger is refused before tracking starts."""

MAX_SIDE = 8192  # pixels
MIN_SIDE = 64
MAX_SECONDS = 30 * 60  # tracked in one run; a range of a longer video is fine
MAX_VIEWS = 8
MAX_PEOPLE = 8
MAX_MODES = 100
HEIGHT_RANGE = (0.5, 2.6)  # metres
FPS_RANGE = (1.0, 1000.0)
