"""The base of operators that go on while the user works, and their use of the worker process.

Their steps are run by a timer: while a modal operator runs, Blender does not autosave.
"""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import bpy

from ...tracking_core.errors import InputError
from ..capture.files import describe
from ..capture.tasks.progress import Status
from ..capture.tasks.steps import in_worker
from .state import current, reporting

if TYPE_CHECKING:
    from ..capture.media.footage_info import FootageInfo

Steps = Generator[Status, None, None]
SLICE_SECONDS = 0.08  # of work between two looks at the user's input


class Background:
    """One such operator runs at a time. Cancel, or loading a file, ends it. From a script, it waits for its result."""

    bl_label: str
    pause = 0.1  # seconds from one step to the next

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Limber is busy")  # type: ignore[attr-defined]
        return current.end_work is None

    def steps(self, scratch: Path) -> Steps:
        """The work, in short steps, with a folder that lasts as long.

        After the first `yield` the operator is gone, and after each, Blender's data must be looked up again, as an undo
        in between replaces it.
        """
        raise NotImplementedError

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self.execute(context)

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        steps = self._steps_in_scratch()
        if bpy.app.background or not self.options.is_invoke:  # type: ignore[attr-defined]
            with closing(steps):
                for _ in steps:
                    time.sleep(0.01)
        else:
            Run(steps, self.bl_label, self.pause).start()
        return {"FINISHED"}

    def _steps_in_scratch(self) -> Steps:
        with TemporaryDirectory(prefix="limber-", dir=bpy.app.tempdir, ignore_cleanup_errors=True) as scratch:
            yield from self.steps(Path(scratch))


class Run:
    """Steps on a timer. What they change becomes one undo step, of this `name`, when they end."""

    def __init__(self, steps: Steps, name: str, pause: float) -> None:
        self._steps, self._name, self._pause = steps, name, pause
        self.timer = self._tick  # Blender knows a timer by identity, and each look-up binds a method anew.

    def start(self) -> None:
        current.show(next(self._steps, Status()))
        current.end_work = self._end
        bpy.app.timers.register(self.timer, first_interval=self._pause)

    def _end(self) -> None:
        self._steps.close()
        if bpy.app.timers.is_registered(self.timer):
            bpy.app.timers.unregister(self.timer)

    def _tick(self) -> float | None:
        windows = bpy.context.window_manager.windows
        if _data_in_use(windows):
            return self._pause
        status = None
        try:
            with bpy.context.temp_override(window=bpy.context.window or windows[0]):
                if (status := next(self._steps, None)) is None:
                    bpy.ops.ed.undo_push(message=self._name)
        except (InputError, OSError) as error:
            current.error = describe(error)
        finally:
            if status is None:
                current.end_work = None
                current.stop()
        if status is None:
            return None
        current.show(status)
        return self._pause


def _data_in_use(windows: bpy.types.bpy_prop_collection) -> bool:
    """A change in the middle of a drag, a stroke or a render would pull its data from under it."""
    dragging = any("BLOCKING" in operator.bl_options for window in windows for operator in window.modal_operators)
    return dragging or bool(bpy.app.is_job_running("RENDER"))


def outside_edit_modes() -> Steps:
    """Wait while the user edits, sculpts or paints: those modes keep undo steps of their own, which would lose ours."""
    while current.end_work and bpy.context.mode not in ("OBJECT", "POSE"):
        yield Status("Waiting for Object or Pose Mode", 1.0)


def surveyed(videos: tuple[str, ...], fps: float, scratch: Path) -> Generator[Status, None, list["FootageInfo"]]:
    """What the worker finds these videos to be like. `fps` is the rate of image sequences."""
    from ..capture.tasks.survey import Survey, read_survey

    yield from in_worker(Survey(videos, fps), scratch / "survey.json")
    return read_survey(scratch / "survey.json")
