"""The newest frame of an origin. One that is not taken in time is dropped, never queued."""

import threading
import time
from collections.abc import Callable, Iterator

from ....tracking_core.errors import InputError
from ..media.frame import Frame
from .origins import Origin

# Seconds without a frame. macOS waits for ever on a camera that is forbidden or unplugged; at first it may be asking.
_FIRST_PATIENCE, _PATIENCE = 30.0, 3.0


class Stream:
    """It reads on a thread of its own, from `frames` until the `with` block is left.

    Attributes:
        tap: Is given every frame, late or not, on that thread.
        epoch: The monotonic clock's seconds at the origin's time 0.
    """

    def __init__(self, origin: Origin, mirror: bool) -> None:
        self._origin, self._mirror = origin, mirror
        self.tap: Callable[[Frame], None] | None = None
        self.epoch = 0.0
        self._changed = threading.Condition()
        self._newest: tuple[Frame, float] | None = None
        self._error: Exception | None = None
        self._asked, self._ended = 0, False
        self._thread = threading.Thread(target=self._read, daemon=True)

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self._end()
        if self._thread.is_alive():
            self._thread.join(0.5)

    def frames(self) -> Iterator[tuple[Frame, float]]:
        """Each with the monotonic clock's seconds at its arrival."""
        self._thread.start()
        while True:
            with self._changed:
                self._asked += 1
                self._changed.notify_all()
                patience = _PATIENCE if self._asked > 1 else _FIRST_PATIENCE
                if not self._changed.wait_for(lambda: self._newest or self._ended, patience):
                    raise InputError(f"{self._origin.name}: sends no pictures; it may be unplugged, or forbidden")
                newest, self._newest = self._newest, None
            if not newest:
                break
            yield newest
        if self._error:
            raise self._error

    def _read(self) -> None:
        try:
            for count, frame in enumerate(self._origin.frames(), 1):
                self._offer(frame.mirrored() if self._mirror else frame)
                with self._changed:
                    # The first frame loads the networks, and a video should not play on meanwhile.
                    while (count == 1 or not self._origin.is_timed) and self._asked <= count and not self._ended:
                        self._changed.wait()
                if self._ended:
                    break
        except Exception as error:
            self._error = error
        self._end()

    def _offer(self, frame: Frame) -> None:
        arrival = time.monotonic()
        self.epoch = arrival - frame.time
        if tap := self.tap:
            tap(frame)
        with self._changed:
            self._newest = frame, arrival
            self._changed.notify_all()

    def _end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()
