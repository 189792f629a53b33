"""Taking up a detection that was cancelled or killed. The follower asks as before, and the answers were kept."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from ..media.frame import Frame
from ..store.cache import entry_for
from ..store.journal import Journal
from .blazepose import Region
from .detector import Detection, Detector


class _RememberingDetector(Detector):
    def __init__(self, journal: Journal, has_mask: Callable[[Frame], bool]) -> None:
        super().__init__(has_mask)
        self._journal = journal

    def detect(self, frame: Frame, region: Region) -> Future[Detection | None]:
        key = repr(
            [
                frame.time,
                *map(float, (*region.centre, region.side, region.angle)),
                region.mirrored,
                self._has_mask(frame),
            ]
        )
        if key in self._journal:
            return self.submit(self._journal.__getitem__, key)
        future = super().detect(frame, region)
        future.add_done_callback(lambda done: None if done.exception() else self._journal.add(key, done.result()))
        return future


@contextmanager
def resuming_detector(
    cache: str | Path | None, files: Sequence[Path], version: int, has_mask: Callable[[Frame], bool]
) -> Iterator[Detector]:
    """A detector for the footage in `files`, whose detections stay in the `cache` unless the block runs to its end."""
    if cache is None:
        with Detector(has_mask) as detector:
            yield detector
        return
    journal, ended = Journal(entry_for(cache, files, ("journal", version)), Detection | None), False
    try:
        with _RememberingDetector(journal, has_mask) as detector:
            yield detector
        ended = True
    finally:
        journal.close(keep=not ended)
