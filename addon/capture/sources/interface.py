"""A feed reads one kind of input for a job, and makes the core's sources from it."""

from collections.abc import Sequence
from copy import copy
from typing import Self

from ....tracking_core.arrays import Floats
from ....tracking_core.passes.sources.interface import Source
from ....tracking_core.progress import Report
from ..job import Job
from ..media.frame import Frame
from ..stage.cast import Performer
from ..stage.inputs import Input
from ..stage.staging import Stage


class Feed:
    """Each method defaults to doing nothing.

    Attributes:
        times: Of the take's frames.
        mask_every: How often the detector must give a mask, in frames; 0 for never.
        share: Of the time that `sense` takes, against detecting in one view.
    """

    times: Floats
    mask_every = 0
    share = 0.0

    @classmethod
    def open(cls, job: Job, inputs: Sequence[Input], times: Floats) -> Self | None:
        """The feed for a take at `times` (T,), or None if the job has no use for it.

        It keeps only the settings that it needs, and refuses faulty input now, before the long work begins.
        """
        return None

    def during(self, times: Floats) -> Self:
        """The feed for one shot of the take, at these times (T,)."""
        shot = copy(self)
        shot.times = times
        return shot

    def watch(self, view: int, frame: Frame, pixels: Floats, confidence: Floats) -> None:
        """Told, on any thread, of each detection while its frame is at hand."""

    def sense(self, stage: Stage, lead: Performer, report: Report) -> Stage:
        """Read what it needs, once the cast is known. It may place the cameras better."""
        return stage

    def source(self, stage: Stage, performer: Performer) -> Source | None:
        raise NotImplementedError
