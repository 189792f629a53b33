"""What each game engine wants of a file. The panel reads this, so it imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Engine:
    """A preset.

    Attributes:
        suffix: Of the format that it reads best.
        unit: Metres to one unit of an FBX file. If that is not the engine's own, it puts a scale on the root.
        z_up: Whether an FBX file has Z up, and not Y. If that is not the engine's own, it turns the root.
        game: Whether there is to be one hierarchy, under a root bone, in the character's own space.
        loop_suffix: What the name of a clip must end with, for it to loop.
    """

    suffix: str = ".fbx"
    unit: float = 1.0
    z_up: bool = False
    game: bool = True
    loop_suffix: str = ""


ENGINES = {
    "NONE": Engine(game=False),
    "UNREAL": Engine(unit=0.01, z_up=True),
    "UNITY": Engine(),
    "GODOT": Engine(".glb", loop_suffix="-loop"),
}
