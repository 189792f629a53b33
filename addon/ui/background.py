"""The base of operators that go on while the user works, and their use of the worker process."""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import bpy

from ...tracking_core.errors import InputError
from ..capture.tasks.interface import Task
from ..capture.tasks.progress import Status
from .state import current, fail, reporting

if TYPE_CHECKING:
    from ..capture.media.footage_info import FootageInfo

Steps = Generator[Status, None, None]
SLICE_SECONDS = 0.08  # of work between two looks at the user's input


class Background:
    """One such operator runs at a time. Cancel, or loading a file, ends it. From a script, it waits for its result."""

    pause = 0.1  # seconds from one step to the next
    _timer = None

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Limber is busy")  # type: ignore[attr-defined]
        return current.end_work is None

    def steps(self, scratch: Path) -> Steps:
        """The work, in short steps, with a folder that lasts as long.

        Blender's data must be looked up again after each `yield`, as an undo in between replaces it.
        """
        raise NotImplementedError

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self.execute(context)

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        self._steps = self._steps_in_scratch()
        if bpy.app.background or not self.options.is_invoke:  # type: ignore[attr-defined]
            with closing(self._steps):
                for _ in self._steps:
                    time.sleep(0.01)
            return {"FINISHED"}
        if self._advance():
            return {"FINISHED"}
        current.end_work = self._end_work = self._steps.close
        self._timer = context.window_manager.event_timer_add(self.pause, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        result: set[str] | None = {"CANCELLED", "PASS_THROUGH"}
        try:
            if current.end_work is self._end_work:
                result = self._advance() if event.type == "TIMER" and not _data_in_use(context) else None
        except (InputError, OSError) as error:
            result = fail(self, error)
        finally:
            if result:
                self.cancel(context)
        return result or {"PASS_THROUGH"}

    def cancel(self, context: bpy.types.Context) -> None:
        if self._timer is None:  # Closing a file browser cancels its operator, which has not started.
            return
        context.window_manager.event_timer_remove(self._timer)
        if current.end_work is self._end_work:
            current.stop()

    def _steps_in_scratch(self) -> Steps:
        with TemporaryDirectory(prefix="limber-", dir=bpy.app.tempdir, ignore_cleanup_errors=True) as scratch:
            yield from self.steps(Path(scratch))

    def _advance(self) -> set[str] | None:
        status = next(self._steps, None)
        current.show(status or Status())
        return None if status else {"FINISHED"}


def _data_in_use(context: bpy.types.Context) -> bool:
    """A change in the middle of a drag, a stroke or a render would pull its data from under it."""
    dragging = any("BLOCKING" in operator.bl_options for operator in context.window.modal_operators)
    return dragging or bool(bpy.app.is_job_running("RENDER"))


def in_worker(task: Task, result: Path) -> Generator[Status, None, list[str]]:
    """Have the worker process write `result`. Returns its warnings."""
    from ..capture.tasks.worker import Worker

    worker = Worker(task, result)
    try:
        while not (status := worker.poll()).finished:
            yield status
    finally:
        worker.cancel()
    if status.error:
        raise InputError(status.error)
    return list(status.warnings)


def surveyed(videos: tuple[str, ...], fps: float, scratch: Path) -> Generator[Status, None, list["FootageInfo"]]:
    """What the worker finds these videos to be like. `fps` is the rate of image sequences."""
    from ..capture.tasks.survey import Survey, read_survey

    yield from in_worker(Survey(videos, fps), scratch / "survey.json")
    return read_survey(scratch / "survey.json")
