"""What a user can ask of retargeting. The panel reads this, so it imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass

# Each is named by its first role, and has all that hang from that but for the other parts.
BODY_PARTS = {
    "LEGS": "Hips",
    "SPINE": "Spine",
    "HEAD": "Neck",
    "LEFT_ARM": "LeftShoulder",
    "RIGHT_ARM": "RightShoulder",
}


@dataclass(frozen=True)
class Options:
    """Frames are the source's.

    Attributes:
        root_motion: HIPS, ROOT (which falls to the hips on a rig with no root bone) or IN_PLACE.
        place: Where it starts: with the PERFORMER, BESIDE them, or at the target's own ORIGIN, facing as it rests. With
            SCALED, places are scaled about the world's origin, as in files of version 1.
        trim: The first and last frame to use; None for all.
        cycle: A loop's first and last frame; None to find the best.
        parts: Those of BODY_PARTS that get keys.
        start: The scene frame on which it is to play, after what the target already does; None for its own frames.
        blend: How many frames the change from that takes.
    """

    root_motion: str = "HIPS"
    mirror: bool = False
    foot_lock: bool = True
    fit_hands: bool = True
    place: str = "PERFORMER"
    trim: Sequence[int] | None = None
    treadmill: bool = False
    loop: bool = False
    cycle: Sequence[int] | None = None
    parts: Sequence[str] = tuple(BODY_PARTS)
    start: int | None = None
    blend: int = 10

    @property
    def whole_body(self) -> bool:
        return set(self.parts) == set(BODY_PARTS)

    @property
    def joins(self) -> bool:
        return self.start is not None and "LEGS" in self.parts
