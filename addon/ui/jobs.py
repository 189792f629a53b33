"""From the panel's settings to a job for the worker."""

from pathlib import Path

import bpy

from ...tracking_core.errors import InputError
from ..capture.job import Job

_PACKAGE = __name__.removesuffix(".addon.ui.jobs")


def absolute(path: str) -> str:
    """A path from Blender, which may start with `//`, as other programs need it."""
    if path.startswith("//") and not bpy.data.is_saved:
        raise InputError(f"{path}: is relative to the .blend file, which has not been saved")
    return str(Path(bpy.path.abspath(path)).expanduser().resolve())


def _optional_path(path: str) -> str | None:
    return absolute(path) if path else None


def user_folder(name: str) -> str:
    """A folder of our own that lasts as long as the extension is installed, or for this session under pip."""
    if _PACKAGE.startswith("bl_ext."):
        return str(bpy.utils.extension_path_user(_PACKAGE, path=name, create=True))
    return str(Path(bpy.app.tempdir, f"limber-{name}"))


def job_from(settings: bpy.types.PropertyGroup, video: str, height: float) -> Job:
    """The job that the settings describe. A script's own `video` or `height`, unless empty or 0, goes before them."""
    if not (video := video or settings.video):
        raise InputError("Choose a video first")
    video = absolute(video)
    height = height or settings.use_height * settings.height
    others = [absolute(other.path) for other in settings.other_videos if other.path]
    start, end = 0.0, None
    if settings.use_range:
        from ..capture.footage import probe

        if settings.last_frame <= settings.first_frame:
            raise InputError("The last frame of the range must come after the first")
        rate = probe(video, settings.sequence_rate).fps
        start, end = (settings.first_frame - 1) / rate, (settings.last_frame - 1) / rate
    return Job(
        videos=(video, *others),
        heights=(round(height, 4),) if height else (),  # Blender's floats are single precision.
        start=start,
        end=end,
        fps=settings.sequence_rate,
        preset=settings.preset,
        tracker=settings.tracker,
        modes=settings.modes if settings.use_modes else None,
        calibration=_optional_path(settings.calibration),
        in_step=settings.in_step,
        moving_camera=None if others else {"AUTO": None, "FIXED": False, "MOVING": True}[settings.camera_motion],
        people=settings.people,
        cache=user_folder("cache"),
    )
