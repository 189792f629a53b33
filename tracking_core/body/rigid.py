"""Steps for any body whose state is a position, a rotation vector and then plain numbers."""

from ..arrays import Floats
from ..rotations import compose
from .articulation import ROTATION


class Rigid:
    """A step turns the body about the world's axes."""

    def step(self, states: Floats, steps: Floats) -> Floats:
        moved = states + steps
        moved[..., ROTATION] = compose(steps[..., ROTATION], states[..., ROTATION])
        return moved

    def difference(self, states: Floats, origins: Floats) -> Floats:
        steps = states - origins
        steps[..., ROTATION] = compose(states[..., ROTATION], -origins[..., ROTATION])
        return steps
