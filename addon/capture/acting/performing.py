"""Adding hands and faces to the bodies of a take. They are read on other threads while the bodies are solved."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np

from ....tracking_core.arrays import Floats
from ....tracking_core.cameras.camera import Camera
from ....tracking_core.passes.acting.solve import solve_parts
from ....tracking_core.passes.acting.steering import guides, steering
from ....tracking_core.progress import Report, part_of
from ....tracking_core.readings import Readings
from ....tracking_core.take import Performance, rate_of
from ..job import Job
from ..stage.inputs import Input
from .reading import Found, Pass
from .sizes import Subject


class Acting(ThreadPoolExecutor):
    """Reading begins at once. Leaving a `with` block stops it."""

    def __init__(
        self,
        job: Job,
        inputs: Sequence[Input],
        starts: Sequence[float],
        times: Floats,
        cast: Sequence[Sequence[Subject]],
        known: Found | None = None,
    ) -> None:
        """`cast` has, for each view, a subject for each person. `starts` are the views' on the take's clock.

        What is `known` of a lone view is not read again.
        """
        super().__init__(1)
        self._job, self._starts, self._times = job, starts, times
        self._passes = []
        for given, start, subjects in zip(inputs, starts, cast, strict=True):
            wanted = any(any(each.least_scales) for each in subjects)
            indices = np.unique(given.footage.nearest(times - start))
            self._passes.append(Pass(given.footage, indices if wanted else indices[:0], subjects, job.preset))
        self._found = [self.submit(each.run, job.cache, known) for each in self._passes]

    def __exit__(self, *_: object) -> None:
        for each in self._passes:
            each.stopped.set()
        self.shutdown(cancel_futures=True)

    def readings(self, person: int, report: Report) -> list[tuple[Readings | None, ...]]:
        """For each view, once it is read: the left hand, the right hand and the face, on the take's clock."""
        while wait(self._found, 0.1).not_done:
            report(float(np.mean([each.fraction for each in self._passes])))
        return [
            tuple(each and replace(each, times=each.times + start) for each in found.result().people[person])
            for found, start in zip(self._found, self._starts, strict=True)
        ]

    def added_to(self, person: int, body: Performance, cameras: Sequence[Camera], report: Report) -> Performance:
        views, skeleton = self.readings(person, part_of(report, 0, 2)), body.skeleton
        settings = self._job.search, self._job.smoothness, part_of(report, 1, 2)
        left, right, face = solve_parts(
            self._times, views, cameras, skeleton.height, guides(skeleton, body.states), *settings
        )
        whole = replace(body, hands=(left, right), face=face)
        return replace(whole, states=body.states + steering(whole, body.states, rate_of(self._times)))
