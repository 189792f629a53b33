"""`limber live`: following a source until it ends or is interrupted, and what was shown as a take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ....tracking_core.errors import InputError
from ....tracking_core.passes.live.performer import Moment, as_shown
from ....tracking_core.take import Take, View, take_rate
from ..files import check_writable
from ..job import Job
from ..limits import MAX_SECONDS
from ..media.footage_info import FootageInfo
from ..take_file import TakeFile
from .session import Session


@dataclass
class Shown:
    """What a run showed, and how fast.

    Attributes:
        latencies: For each frame that got a pose, the seconds from its arrival.
        error: Why it ended early, if it did.
    """

    info: FootageInfo | None = None
    moments: list[Moment] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    seconds: float = 0.0
    error: InputError | None = None

    def __str__(self) -> str:
        usual, worst = 1000 * np.quantile(self.latencies[1:] or self.latencies, [0.5, 0.99])
        rate = (len(self.latencies) - 1) / max(self.seconds, 1e-3)
        return f"{rate:.1f} poses a second; {usual:.0f} ms from a frame to its pose, and 99% within {worst:.0f} ms"

    def take_file(self, job: Job, footage: str) -> TakeFile:
        """`footage` is where its pictures are now, if anywhere."""
        assert self.info
        if not any(each.seen.any() for each in self.moments):
            raise InputError(f"{self.info.path}: nobody was found in it")
        rate = take_rate(self.info.fps)
        times = np.arange(max(round(self.moments[-1].time * rate) + 1, 2)) / rate
        duration = float(times[-1]) + 1 / self.info.fps
        info = replace(self.info, path=footage or self.info.path, has_pictures=bool(footage), duration=duration)
        view = View(info.path, self.moments[-1].camera, info.fps)
        return TakeFile(Take(times, (view,), (as_shown(self.moments, times),)), (info,), job)


def check_recording(path: Path | None, outputs: Sequence[Path]) -> None:
    if len({each.absolute() for each in outputs}) < len(outputs):
        raise InputError("two of the outputs have the same name")
    if not path:
        return
    if path.suffix.lower() != ".mp4":
        raise InputError(f"{path}: a recording's name must end with .mp4")
    if path.exists():
        raise InputError(f"{path}: exists, and a recording never replaces a file; give it another name")
    check_writable(path)


def watch(session: Session, record: Path | None, keeps_poses: bool, on_pose: Callable[[], object]) -> Shown:
    """Ctrl+C ends it in good order, as a camera's stream has no other end."""
    shown = Shown()
    try:
        with session:
            if record:
                session.record(record)
            for step in session.steps():
                shown.info, shown.seconds = step.frame.info, step.frame.time
                shown.latencies.append(session.latency)
                shown.moments += [step.moment] * keeps_poses
                on_pose()
                if keeps_poses and shown.seconds > MAX_SECONDS:
                    raise InputError(f"{session.origin.name}: stopped at the limit of {MAX_SECONDS // 60} minutes")
    except KeyboardInterrupt:
        if not shown.info:
            raise
    except InputError as error:
        if not shown.info:
            raise
        shown.error = error
    shown.error = shown.error or (session.recorder.error if session.recorder else None)
    return shown
