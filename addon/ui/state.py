"""What the panel shows that is no part of the .blend file: the running job, and the last error or warnings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any

import bpy

from ...tracking_core.errors import InputError
from ..capture.progress import Status

if TYPE_CHECKING:
    from ..capture.worker import Worker


@dataclass
class State:
    worker: "Worker | None" = None
    status: Status = field(default_factory=Status)
    error: str = ""
    warnings: list[str] = field(default_factory=list)

    def stop(self) -> None:
        if self.worker:
            self.worker.cancel()
            self.worker.take_path.unlink(missing_ok=True)
        self.worker, self.status = None, Status()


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


def reporting(method: Callable[[Any, bpy.types.Context], set[str]]) -> Callable[[Any, bpy.types.Context], set[str]]:
    """Make an operator's method show unusable input as one line, in the panel and as a report, and cancel."""

    @wraps(method)
    def reported(operator: bpy.types.Operator, context: bpy.types.Context) -> set[str]:
        current.error, current.warnings = "", []
        try:
            return method(operator, context)
        except (InputError, OSError) as error:
            current.error = str(error)
            operator.report({"ERROR"}, current.error)
            return {"CANCELLED"}
        finally:
            redraw()

    return reported
