"""From the panel's settings to a job for the worker."""

import bpy

from ...tracking_core.errors import InputError
from ..capture.job import Job
from ..scene.clock import scene_rate, time_at
from .inputs import absolute, present, user_folder

_DEPTH_UNITS = {"USUAL": None, "MILLIMETRES": 0.001, "CENTIMETRES": 0.01, "METRES": 1.0}
_CHOICES = {"AUTO": None, "OFF": False, "ON": True}


def job_from(scene: bpy.types.Scene, video: str, height: float) -> Job:
    """The job that the scene's settings describe. A script's own `video` or `height`, if given, goes before them."""
    settings = scene.limber
    paths = [video or settings.video, *(other.path for other in settings.other_videos)]
    if not (paths[0] or settings.depth):
        raise InputError("Choose a video first")
    videos = tuple(absolute(path) for path in paths if path)
    height = height or settings.use_height * settings.height
    job = Job(
        videos=videos,
        heights=(round(height, 4),) if height else (),  # Blender's floats are single precision.
        start=time_at(settings.first_frame, scene_rate(scene)) if settings.use_range else 0.0,
        end=time_at(settings.last_frame, scene_rate(scene)) if settings.use_range else None,
        fps=settings.sequence_rate,
        preset=settings.preset,
        tracker=settings.tracker,
        modes=settings.modes if settings.use_modes else None,
        flat=settings.figure == "FLAT",
        people=None if settings.everyone else settings.people,
        calibration=_path(settings.calibration),
        intrinsics=(*settings.focal, *settings.centre) if settings.use_lens and not settings.calibration else None,
        in_step=settings.in_step,
        moving_camera=_CHOICES[settings.moving_camera] if len(videos) == 1 else None,
        depth=_path(settings.depth),
        depth_unit=_DEPTH_UNITS[settings.depth_unit] if settings.depth else None,
        mattes=(absolute(settings.matte),) if settings.matte else (),
        silhouettes=_CHOICES[settings.silhouettes],
        registration=_CHOICES[settings.registration],
        detector=settings.detector,
        bank=_path(settings.bank),
        cache=user_folder("cache"),
    )
    camera = present(settings.camera)
    start_pose = present(settings.start_pose) if job.flat or not job.detector else None
    if not (camera or start_pose):
        return job
    from .scene_inputs import with_scene_cameras, with_start_pose

    if camera:
        job = with_scene_cameras(job, scene, [camera, *(present(v.camera) for v in settings.other_videos if v.path)])
    if start_pose:
        job = with_start_pose(job, scene, start_pose, camera or scene.camera)
    return job


def _path(path: str) -> str | None:
    return absolute(path) if path else None
