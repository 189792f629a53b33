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
FINGER_PARTS = {"Left": "LEFT_FINGERS", "Right": "RIGHT_FINGERS"}
PARTS = (*BODY_PARTS, *FINGER_PARTS.values(), "FACE")


@dataclass(frozen=True)
class Options:
    """Frames are the source's.

    Attributes:
        root_motion: HIPS, ROOT (which falls to the hips on a rig with no root bone) or IN_PLACE.
        place: Where it starts: with the PERFORMER, BESIDE them, or at the target's own ORIGIN, facing as it rests. With
            SCALED, places are scaled about the world's origin, as in files of version 1.
        trim: The first and last frame to use; None for all.
        cycle: A loop's first and last frame; None to find the best.
        parts: Those of PARTS that get keys, if the source has them.
        shape_map: The user's own rows for the face: a shape key's name, one of ARKit's, and a weight.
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
    parts: Sequence[str] = PARTS
    start: int | None = None
    blend: int = 10
    shape_map: Sequence[tuple[str, str, float]] = ()

    @property
    def whole_body(self) -> bool:
        return set(self.parts) >= set(BODY_PARTS)

    @property
    def replaces_all(self) -> bool:
        """Whether nothing of what the target did before is to show."""
        return set(self.parts) == set(PARTS)

    @property
    def joins(self) -> bool:
        return self.start is not None and "LEGS" in self.parts
