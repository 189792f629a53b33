"""The worker's side of Live: poses onto the board, and the user's wishes off it."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....tracking_core.body.articulation import JOINTS
from ....tracking_core.errors import InputError
from ..files import describe, shot_path
from ..take_file import write_take_file
from ..tasks.progress import Status
from .board import PICTURE_SIDE, SHOWN, Board, Wish
from .following import Step
from .recorder import next_recording
from .session import Session
from .task import Live

_TELL_EVERY = 0.25  # seconds
_PICTURE_EVERY = 0.06


def show(live: Live, result: Path, tell: Callable[[Status], None]) -> None:
    warnings, board = [], Board(Path(live.board))
    with Session(live.source, live.job, live.mirror) as session:
        try:
            _follow(session, live, board, tell)
        except InputError as error:
            if not (session.recorder and session.recorder.start is not None):
                raise
            warnings.append(describe(error))
    board.wish = Wish.STOP
    if not (recorder := session.recorder) or recorder.start is None:
        return
    if not recorder.has_sound:
        warnings.append(f"{recorder.path}: has no sound, as no microphone could be opened")
    try:
        take_files = session.solved(lambda status: tell(replace(status, warnings=(*warnings, *status.warnings))))
    except InputError as error:
        raise InputError("; ".join([*warnings[:1], describe(error), "the recording is kept"])) from error
    for shot, take_file in enumerate(take_files):
        write_take_file(shot_path(result, shot), take_file)


def _follow(session: Session, live: Live, board: Board, tell: Callable[[Status], None]) -> None:
    shown, times = np.zeros((), SHOWN), deque[float](maxlen=30)
    told = pictured = -math.inf
    begins = math.inf  # the recording
    for step in session.steps():
        times.append(now := step.frame.time)
        _put_pose(shown, step)
        if now - pictured > _PICTURE_EVERY:
            pictured = now
            _put_picture(shown, step)
        board.write(shown)
        if board.wish == Wish.STOP:
            return
        if board.wish == Wish.RECORD:
            begins = min(begins, now + live.countdown)
        if now >= begins and not session.recorder:
            session.record(next_recording(Path(live.folder)))
        if now - told > _TELL_EVERY:
            told, rate = now, (len(times) - 1) / max(now - times[0], 1e-3)
            stage = _stage(now - begins, rate, bool(step.moment.seen.any()))
            tell(Status(stage if session.origin.is_timed else "Reading the photograph"))


def _stage(recorded: float, rate: float, is_seen: bool) -> str:
    if recorded >= 0:
        return "Recording {}:{:02}".format(*divmod(int(recorded), 60))
    if recorded > -math.inf:
        return f"Recording in {math.ceil(-recorded)}"
    return f"Live, {rate:.0f} frames a second" if is_seen else "Live; nobody is in view"


def _put_pose(shown: np.ndarray, step: Step) -> None:
    moment = step.moment
    shown["height"], shown["shape"], shown["state"] = moment.skeleton.height, moment.skeleton.shape, moment.state
    shown["known"] |= moment.seen
    for place, part in zip((*shown["fingers"], shown["face"]), moment.parts, strict=True):
        if part is not None:
            place[:] = part[JOINTS]


def _put_picture(shown: np.ndarray, step: Step) -> None:
    size = np.array([step.frame.info.width, step.frame.info.height])
    width, height = shown["picture_size"] = np.maximum(size * PICTURE_SIDE // size.max() // 2 * 2, 2).tolist()
    scale = size.max() / PICTURE_SIDE
    shown["picture"][:height, :width] = step.frame.sample(np.array([[scale, 0, 0], [0, scale, 0]]), width, height)
