"""One run of live capture: a pose for every frame that comes in time, and a recording if one is asked for."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ....tracking_core.errors import InputError
from ....tracking_core.passes.presets import PRESETS
from ..detect.detector import Detector
from ..detect.pace import Pace
from ..job import Job
from ..limits import MAX_SECONDS
from ..media.footage import open_footage
from ..media.frame import Frame
from ..pipeline import run
from ..take_file import TakeFile
from ..tasks.progress import Status
from .following import Following, Step
from .kept import Kept
from .origins import origin_of
from .recorder import Recorder
from .stream import Stream


class Session(ExitStack):
    """Use it in a `with` block. It goes by the job's height, preset, hands, face and tracker.

    Attributes:
        latency: Seconds from the last frame's arrival to its pose.
    """

    def __init__(self, source: str, job: Job, mirror: bool = False) -> None:
        super().__init__()
        self._job, self.origin, self.latency = job, origin_of(source), 0.0
        self._stream = Stream(self.origin, mirror)
        self._pace = Pace(mask_every=PRESETS[job.preset].mask_every * PRESETS[job.preset].pictures)
        self.recorder: Recorder | None = None
        self._following: Following | None = None
        self._kept: Kept | None = None

    def steps(self) -> Iterator[Step]:
        """Until the source ends, or a recording is as long as a take may be."""
        detector = self.enter_context(Detector(self._has_mask))
        for frame, arrival in self.enter_context(self._stream).frames():
            self._following = self._following or Following(self._job, frame.info, detector)
            step = self._following.advance(frame)
            self.latency = time.monotonic() - arrival
            yield step
            if (recorder := self.recorder) and recorder.start is not None and frame.time >= recorder.start:
                if recorder.error:
                    raise recorder.error
                self._kept = self._kept or Kept(frame.info, recorder.start)
                self._kept.add(step)
                if frame.time - recorder.start > MAX_SECONDS - 1:
                    return

    def record(self, path: Path) -> None:
        """From the next frame until the block is left."""
        if not self.origin.is_timed:
            raise InputError(f"{self.origin.name}: a photograph cannot be recorded")
        self.recorder = Recorder(path, self._stream, self.origin.sound())
        self.callback(self.recorder.close)

    def solved(self, tell: Callable[[Status], None]) -> list[TakeFile]:
        """After the block: the recording, tracked as any video is. A take for each shot."""
        assert self.recorder and self._following
        if self.recorder.error:
            raise self.recorder.error
        path = self.recorder.path
        observed = self._kept.observed(open_footage(path), self._following.face) if self._kept else None
        return run(replace(self._job, videos=(str(path),)), tell, observed)

    def _has_mask(self, frame: Frame) -> bool:
        return bool(self.recorder) and self._pace.has_mask(frame)
