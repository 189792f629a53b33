"""From the panel's settings to a job for the worker."""

import json
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...tracking_core.errors import InputError
from ..capture.footage import probe
from ..capture.formats.camera_paths import SUFFIX, write_camera_paths
from ..capture.job import Job
from ..scene.cameras import read_camera
from ..scene.start_pose import posed_joints
from ..scene.timeline import Timeline, time_at
from .inputs import absolute, bone_map_of, user_folder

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
        fps=settings.sequence_rate,
        preset=settings.preset,
        tracker=settings.tracker,
        modes=settings.modes if settings.use_modes else None,
        flat=settings.figure == "FLAT",
        people=settings.people,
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
    if settings.use_range:
        job = _with_range(job, settings.first_frame, settings.last_frame)
    if settings.camera:
        job = _with_scene_cameras(job, scene, [settings.camera, *(v.camera for v in settings.other_videos if v.path)])
    if settings.start_pose:
        job = _with_start_pose(job, scene, settings.start_pose, settings.camera or scene.camera)
    return job


def _path(path: str) -> str | None:
    return absolute(path) if path else None


def _with_range(job: Job, first: int, last: int) -> Job:
    if last <= first:
        raise InputError("The last frame of the range must come after the first")
    rate = probe(job.videos[0], job.fps).fps if job.videos else job.fps
    return replace(job, start=(first - 1) / rate, end=(last - 1) / rate)


def _with_scene_cameras(job: Job, scene: bpy.types.Scene, objects: list[bpy.types.Object | None]) -> Job:
    if job.calibration or not job.videos or None in objects:
        raise InputError("Give every video a scene camera and no calibration file, or use no scene cameras")
    footage = [probe(video, job.fps) for video in job.videos]
    timeline = Timeline.of(np.array([job.start, min(job.end or np.inf, footage[0].duration)]), scene)
    cameras = {  # These names match no video's, so the cameras go by order.
        f"scene {chr(ord('a') + index)}": read_camera(item, (info.width, info.height), timeline.frames)
        for index, (item, info) in enumerate(zip(objects, footage, strict=True))
    }
    path = Path(bpy.app.tempdir, f"scene{SUFFIX}")
    write_camera_paths(path, timeline.times, cameras)
    return replace(job, calibration=str(path), intrinsics=None)


def _with_start_pose(
    job: Job, scene: bpy.types.Scene, armature: bpy.types.Object, viewer: bpy.types.Object | None
) -> Job:
    """The armature's pose on the current frame, as the camera `viewer` sees it."""
    if viewer is None or not job.videos:
        raise InputError("A start pose needs a video, and a scene camera that shows the armature over it")
    info = probe(job.videos[0], job.fps)
    camera = read_camera(viewer, (info.width, info.height), np.array([scene.frame_current]))
    joints = posed_joints(armature, bone_map_of(armature))
    local = camera.to_local(np.array([list(joints.values())]), np.array([0]))[0]
    path = Path(bpy.app.tempdir, "start pose.json")
    pose = {"time": time_at(scene.frame_current, scene), "joints": dict(zip(joints, local.tolist(), strict=True))}
    path.write_text(json.dumps(pose), "utf-8")
    lens = None if job.calibration else tuple(np.concatenate([camera.focal, camera.centre]).tolist())
    return replace(job, start_pose=str(path), intrinsics=lens)
