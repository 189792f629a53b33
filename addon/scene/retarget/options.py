"""What a user can ask of retargeting."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """`root_motion` is HIPS, ROOT (which falls to the hips on a rig with no root bone) or IN_PLACE."""

    root_motion: str = "HIPS"
    mirror: bool = False
    foot_lock: bool = True
