"""Bases for operators that go on while the user works."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import bpy

from ...tracking_core.errors import InputError
from .state import current, fail, reporting, warn

if TYPE_CHECKING:
    from ..capture.worker import Worker

_POLL_SECONDS = 0.2


class Background:
    """One such operator runs at a time. Cancel, or loading a file, ends it."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Limber is busy")  # type: ignore[attr-defined]
        return current.end_work is None

    def advance(self, context: bpy.types.Context) -> set[str] | None:
        """Do a little, or look in on another process. Returns the operator's result once there is one."""
        raise NotImplementedError

    def run_in_background(self, context: bpy.types.Context, seconds: float, end_work: Callable[[], None]) -> set[str]:
        """Have `advance` called at this interval."""
        current.end_work = self._end_work = end_work
        self._timer = context.window_manager.event_timer_add(seconds, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        result: set[str] | None = {"CANCELLED", "PASS_THROUGH"}
        try:
            if current.end_work is self._end_work:
                result = self.advance(context) if event.type == "TIMER" else None
        except (InputError, OSError) as error:
            result = fail(self, error)
        finally:
            if result:
                self.cancel(context)
        return result or {"PASS_THROUGH"}

    def cancel(self, context: bpy.types.Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if current.end_work is self._end_work:
            current.stop()


class InWorker(Background):
    """An operator whose work is done by the worker process. From a script, it waits for the result."""

    def start(self, context: bpy.types.Context, result: Path) -> "Worker":
        """Start a worker that writes the take file `result`."""
        raise NotImplementedError

    def finish(self, context: bpy.types.Context, result: Path) -> None:
        raise NotImplementedError

    @reporting
    def execute(self, context: bpy.types.Context) -> set[str]:
        self._worker = worker = self.start(context, Path(bpy.app.tempdir, "result.limber"))

        def end_work() -> None:
            worker.cancel()
            worker.take_path.unlink(missing_ok=True)

        if self.options.is_invoke and not bpy.app.background:  # type: ignore[attr-defined]
            return self.run_in_background(context, _POLL_SECONDS, end_work)
        try:
            worker.wait()
            return self._take_result(context)
        finally:
            end_work()

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self.execute(context)

    def advance(self, context: bpy.types.Context) -> set[str] | None:
        current.show(self._worker.poll())
        # A change of mode in the middle of a drag or a stroke would pull its data from under it.
        dragging = any("BLOCKING" in operator.bl_options for operator in context.window.modal_operators)
        return self._take_result(context) if current.status.finished and not dragging else None

    def _take_result(self, context: bpy.types.Context) -> set[str]:
        status = self._worker.poll()
        if status.error:
            raise InputError(status.error)
        warn(self, list(status.warnings))
        self.finish(context, self._worker.take_path)
        return {"FINISHED"}
