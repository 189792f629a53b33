"""The simplest body: a point in ordinary space."""

from dataclasses import dataclass

from ..arrays import Floats


@dataclass(frozen=True)
class Vector:
    """A state of `dof` plain numbers. Its evidence reads the states (N, dof) themselves."""

    dof: int

    def pose(self, states: Floats) -> Floats:
        return states

    def step(self, states: Floats, steps: Floats) -> Floats:
        return states + steps

    def difference(self, states: Floats, origins: Floats) -> Floats:
        return states - origins
