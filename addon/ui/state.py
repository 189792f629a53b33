"""What the panel shows that is no part of the .blend file: the running work, and the last error or warnings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

import bpy

from ...tracking_core.errors import InputError
from ..capture.files import describe
from ..capture.tasks.progress import Status


@dataclass
class State:
    """`end_work` stops what is running and cleans up after it; it is None when nothing runs."""

    end_work: Callable[[], None] | None = None
    status: Status = field(default_factory=Status)
    error: str = ""
    warnings: list[str] = field(default_factory=list)

    def show(self, status: Status) -> None:
        if status != self.status:
            self.status = status
            redraw()

    def stop(self) -> None:
        if self.end_work:
            self.end_work()
        self.end_work, self.status = None, Status()
        redraw()


current = State()


@bpy.app.handlers.persistent
def reset(*_: object) -> None:
    current.stop()
    current.error, current.warnings = "", []


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()


def warn(operator: bpy.types.Operator, warnings: list[str]) -> None:
    current.warnings += warnings
    for warning in warnings:
        operator.report({"WARNING"}, warning)


def fail(operator: bpy.types.Operator, error: Exception) -> set[str]:
    current.error = describe(error)
    operator.report({"ERROR"}, current.error)
    return {"CANCELLED"}


def reporting(method: Callable[[Any, bpy.types.Context], set[str]]) -> Callable[[Any, bpy.types.Context], set[str]]:
    """Make an operator's method show unusable input as one line, in the panel and as a report, and cancel."""

    @wraps(method)
    def reported(operator: bpy.types.Operator, context: bpy.types.Context) -> set[str]:
        current.error, current.warnings = "", []
        try:
            return method(operator, context)
        except (InputError, OSError) as error:
            return fail(operator, error)
        finally:
            redraw()

    return reported
