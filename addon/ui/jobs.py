"""From the panel's settings to a job for the worker."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import bpy

from ...tracking_core.errors import InputError
from ..capture.job import Job
from ..capture.tasks.progress import Status
from ..scene.clock import scene_rate, time_at
from .background import surveyed
from .inputs import absolute, present, user_folder
from .versions import check_version

_DEPTH_UNITS = {"USUAL": None, "MILLIMETRES": 0.001, "CENTIMETRES": 0.01, "METRES": 1.0}
_CHOICES = {"AUTO": None, "OFF": False, "ON": True}


def prepare_job(video: str, height: float, scratch: Path) -> Generator[Status, None, Job]:
    """The job that the scene describes. A script's own `video` or `height`, if given, goes before the settings."""
    scene = bpy.context.scene
    settings, job = scene.limber, _job_from(scene, video, height)
    camera = present(settings.camera)
    posed = present(settings.start_pose) if job.flat or not job.detector else None
    if not (camera or posed):
        return job
    from .scene_inputs import start_pose_of, with_scene_cameras, with_start_pose

    cameras = [camera, *(present(other.camera) for other in settings.other_videos if other.path)] if camera else []
    if not job.videos:
        raise InputError("A scene camera or a start pose needs a video")
    if camera and (job.calibration or None in cameras):
        raise InputError("Give every video a scene camera and no calibration file, or use no scene cameras")
    names, pose = [item.name for item in cameras if item], posed and start_pose_of(posed, camera or scene.camera)
    footage = yield from surveyed(job.videos, job.fps, scratch)
    if names:
        job = yield from with_scene_cameras(job, names, footage, scratch)
    return with_start_pose(job, pose, footage[0], scratch) if pose else job


def job_for_any(scene: bpy.types.Scene) -> Job:
    """The panel's settings that hold for any one video, and for one person in it."""
    settings = scene.limber
    check_version(settings)
    return Job(
        heights=(round(settings.height, 4),) if settings.use_height else (),
        fps=settings.sequence_rate,
        preset=settings.preset,
        tracker=settings.tracker,
        modes=settings.modes if settings.use_modes else None,
        calibration=_path(settings.calibration),
        intrinsics=(*settings.focal, *settings.centre) if settings.use_lens and not settings.calibration else None,
        moving_camera=_CHOICES[settings.moving_camera],
        silhouettes=_CHOICES[settings.silhouettes],
        registration=_CHOICES[settings.registration],
        detector=settings.detector,
        hands=_CHOICES[settings.hands],
        face=_CHOICES[settings.face],
        bank=None if settings.detector else _path(settings.bank),
        cache=user_folder("cache"),
    )


def _job_from(scene: bpy.types.Scene, video: str, height: float) -> Job:
    settings = scene.limber
    check_version(settings)
    if not (video or settings.video or settings.depth):
        raise InputError("Choose a video first")
    views = [(video or settings.video, settings.matte), *((v.path, v.matte) for v in settings.other_videos)]
    videos = tuple(absolute(path) for path, _ in views if path)
    heights = [height or settings.height] if height or settings.use_height else []
    heights += settings.other_heights[: settings.other_height_count()]
    picked_in_it = bool(settings.video) and (not video or absolute(video) == absolute(settings.video))
    job = job_for_any(scene)
    return replace(
        job,
        videos=videos,
        heights=tuple(round(each, 4) for each in heights),  # Blender's floats are single precision.
        start=time_at(settings.first_frame, scene_rate(scene)) if settings.use_range else 0.0,
        end=time_at(settings.last_frame, scene_rate(scene)) if settings.use_range else None,
        flat=settings.figure == "FLAT",
        people=None if settings.everyone else settings.people,
        in_step=settings.in_step,
        moving_camera=job.moving_camera if len(videos) == 1 else None,
        depth=_path(settings.depth),
        depth_unit=_DEPTH_UNITS[settings.depth_unit] if settings.depth else None,
        mattes=tuple(absolute(matte) for path, matte in views if path and matte),
        subject=tuple(settings.subject) if settings.use_subject and picked_in_it else (),
    ).checked()


def _path(path: str) -> str | None:
    return absolute(path) if path else None
