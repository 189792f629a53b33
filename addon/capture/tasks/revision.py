"""Solving a saved take again, under the user's corrections or with another feel. No footage is needed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ....tracking_core.corrections import Correction, Feel
from ....tracking_core.errors import InputError
from ....tracking_core.take import rate_of
from ..take_file import TakeFile, read_take_file, write_take_file
from .progress import Progress, Status
from .threads import core_count


@dataclass(frozen=True)
class Revision:
    """A task.

    Attributes:
        take: The take file's path.
        person: Whose performance, counted from 0.
        corrections: The whole new list; it replaces the saved one.
    """

    take: str
    person: int
    corrections: tuple[Correction, ...]
    feel: Feel

    def perform(self, result: Path, tell: Callable[[Status], None]) -> None:
        write_take_file(result, self.applied_to(read_take_file(self.take), tell))

    def applied_to(self, saved: TakeFile, tell: Callable[[Status], None]) -> TakeFile:
        # Blender makes revisions but never runs them, so it is spared these imports.
        from ....tracking_core.parallel import use_cores
        from ....tracking_core.passes.acting.steering import steered_again
        from ....tracking_core.passes.revise import revise
        from ..detect.learned import load_lifter

        use_cores(core_count())
        report, performances = Progress(tell, 1).start("Solving again", 1), list(saved.take.performances)
        if not 0 <= self.person < len(performances):
            raise InputError(f"{self.take}: holds no skeleton number {self.person + 1}")
        before = performances[self.person]
        if not before.has_body:
            raise InputError(f"{self.take}: is of a close-up, and has no body to solve again; track it again instead")
        after = revise(saved.take, before, load_lifter(), self.corrections, self.feel, report)
        performances[self.person] = steered_again(before, after, rate_of(saved.take.times))
        return replace(saved, take=replace(saved.take, performances=tuple(performances)))
