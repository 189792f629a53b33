"""What the panel shows that is no part of the .blend file: the running work, and the last error or warnings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any

import bpy

from ...tracking_core.errors import InputError
from ..capture.files import describe
from ..capture.tasks.progress import Status

if TYPE_CHECKING:
    from .mirroring import Mirroring


@dataclass
class State:
    """`end_work` stops what is running and cleans up after it; it is None when nothing runs."""

    end_work: Callable[[], None] | None = None
    live: "Mirroring | None" = None  # while the target follows a camera
    status: Status = field(default_factory=Status)
    error: str = ""
    note: str = ""  # what the last operator achieved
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
    current.error, current.note, current.warnings = "", "", []


def redraw(kind: str = "UI") -> None:
    """That `kind` of region in every 3D viewport; by default, the sidebar."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == kind:
                    region.tag_redraw()


def warn(warnings: Iterable[str]) -> None:
    current.warnings += [warning for warning in warnings if warning not in current.warnings]


def reporting(method: Callable[[Any, bpy.types.Context], set[str]]) -> Callable[[Any, bpy.types.Context], set[str]]:
    """Make an operator's method report its warnings and its note, and show unusable input as one line and cancel."""

    @wraps(method)
    def reported(operator: bpy.types.Operator, context: bpy.types.Context) -> set[str]:
        if not current.end_work:  # Running work has yet to show its own.
            current.warnings = []
        current.error = current.note = ""
        try:
            result = method(operator, context)
        except (InputError, OSError) as error:
            current.error, result = describe(error), {"CANCELLED"}
        finally:
            redraw()
        for kind, lines in (("INFO", [current.note]), ("WARNING", current.warnings), ("ERROR", [current.error])):
            for line in filter(None, lines):
                operator.report({kind}, line)
        return result

    return reported
