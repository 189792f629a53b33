"""Which of a job's settings could have no effect on it, so that none is ignored in silence."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .job import Job


def idle_settings(job: "Job") -> Iterator[tuple[str, str]]:
    """The name of each, and the end of a sentence on why. One that asks for what happens anyway is not among them."""
    if not job.detects:
        yield "subject", "has no effect without the detector"
    if not job.reads_parts:
        why = "has no effect on the 2D figure" if job.flat else "needs a video and the detector"
        yield from ((name, why) for name in ("hands", "face") if getattr(job, name))
    if job.depth:
        names = ["mattes", "bank", "start_pose"] + ["registration"] * bool(job.registration)
        yield from ((name, "has no effect with depth") for name in names)
    else:
        yield "depth_unit", "has no effect without depth"
    if job.detector:
        yield "bank", "is used only without the detector"
    if job.detector and not job.flat:
        yield "start_pose", "is used only without the detector, or for the 2D figure"
    if not job.keypoints:
        yield "size", "is used only for keypoints"
    if job.tracker == "kalman" and job.modes != 1:
        yield "modes", "has no effect on the Kalman filter, which keeps one"
    if job.flat:
        yield from ((name, "has no effect on the 2D figure") for name in _idle_when_flat(job))
    elif not job.depth:
        yield from _idle_pictures(job)


def _idle_pictures(job: "Job") -> Iterator[tuple[str, str]]:
    if not job.detector:
        turned_off = [name for name in ("silhouettes", "registration") if getattr(job, name) is False]
        yield from ((name, "has no effect without the detector, as that is what is tracked") for name in turned_off)
    elif job.silhouettes is False:
        yield "mattes", "has no effect without silhouettes"
    if job.keypoints and job.silhouettes and not job.mattes:
        yield "silhouettes", "needs a matte beside another detector's keypoints"
    if job.keypoints and job.registration and not job.videos:
        yield "registration", "needs a video"


def _idle_when_flat(job: "Job") -> list[str]:
    names = ["heights", "smoothness", "foot_lock", "bank"]
    names += [name for name in ("silhouettes", "registration") if getattr(job, name) == job.detector]
    names += ["moving_camera"] if job.moving_camera else []
    names += ["mattes"] if job.detector else []
    names += ["preset"] if job.keypoints or not job.detector else []
    return names
