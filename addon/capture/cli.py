"""The `limber` command. Heavy imports wait until the arguments have been read, so that mistakes are told at once."""

import argparse
import atexit
import dataclasses
import gc
import io
import itertools
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...tracking_core.errors import InputError
from .arguments import CLIP_OPTIONS, parser
from .files import ASSETS, describe
from .idle_settings import idle_settings
from .job import Job
from .tasks.progress import Progress, Status
from .tasks.threads import keep_freed_memory, limit_maths_threads, on_being_stopped

if TYPE_CHECKING:
    from .take_file import TakeFile

DEMO_CLIP, DEMO_HEIGHT = ASSETS / "demo" / "walk.mp4", 1.63


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status 0 on success, 2 for input that cannot be used, and 130 when interrupted."""
    limit_maths_threads()
    keep_freed_memory()
    atexit.register(gc.freeze)  # A last search for cycles would only delay the exit.
    on_being_stopped(signal.default_int_handler)  # so that no half-written file stays
    warnings.filterwarnings("ignore", module="PIL")  # It remarks on damaged tags, which do us no harm.
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log on Windows cannot hold every file's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = parser().parse_args(arguments)
        _COMMANDS[options.command](options)
    except (InputError, OSError, MemoryError) as error:
        print("limber:", describe(error), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _job(options: argparse.Namespace, but: Sequence[str] = ()) -> Job:
    from .store.cache import default_folder

    given = {field.name: getattr(options, field.name) for field in dataclasses.fields(Job) if field.name in options}
    given = {name: tuple(each) if isinstance(each, list) else each for name, each in given.items() if name not in but}
    given.setdefault("cache", str(default_folder()))
    return Job(**given)


def _clip(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in CLIP_OPTIONS if name in options}


def _track(options: argparse.Namespace) -> None:
    job = _job(options).checked()
    remarks = _refuse_idle_options(options, job)
    outputs = _Outputs.asked_for(options, job)
    from .pipeline import run

    with _progress_bar() as tell:
        take_files = run(job, tell)
    outputs.write(take_files)
    for warning in remarks:
        _warn(warning)


def _export(options: argparse.Namespace) -> None:
    from .take_file import read_take_file

    take_file = read_take_file(options.take)
    _refuse_idle_options(options, take_file.job)
    outputs = _Outputs.asked_for(options, take_file.job)
    if _clip(options) and any(path.exists() and path.samefile(options.take) for path in options.output):
        raise InputError(f"{options.take}: a clip would replace its own take; choose another name")
    if options.overlay and (moved := sorted({"treadmill", "loop", "in_place"} & _clip(options).keys())):
        raise InputError(f"--{moved[0].replace('_', '-')} takes the motion off the footage, so there can be no overlay")
    if options.overlay:
        from .formats.overlay import check_footage

        check_footage(take_file)
    if feel := {name: getattr(options, name) for name in ("smoothness", "foot_lock") if name in options}:
        from .tasks.revision import Revision

        with _progress_bar() as tell:
            for person, saved in enumerate(take_file.take.performances):
                revision = Revision(
                    str(options.take), person, saved.corrections, dataclasses.replace(saved.feel, **feel)
                )
                take_file = revision.applied_to(take_file, tell)
    if _clip(options):
        from ...tracking_core.clips.takes import clip

        try:
            take_file = dataclasses.replace(take_file, take=clip(take_file.take, **_clip(options)))
        except InputError as error:
            raise InputError(f"{options.take}: {error}") from error
    outputs.write([take_file])


def _batch(options: argparse.Namespace) -> None:
    from ...tracking_core.clips.takes import clip
    from .batch import run_batch

    job = _job(options, but=CLIP_OPTIONS)
    dataclasses.replace(job, videos=(str(options.inputs[0]),)).checked()  # A faulty setting would fail every video.
    suffixes = [f".{name}" for name in getattr(options, "format", ["bvh"])]
    with _progress_bar() as tell:
        outcome = run_batch(options.inputs, options.output, job, partial(clip, **_clip(options)), suffixes, tell)
    for path in outcome.written:
        _say(f"Wrote {path}")
    for warning in outcome.warnings:
        _warn(warning)
    _say(str(outcome))
    for failure in outcome.failures[:-1]:
        print("limber:", failure, file=sys.stderr)
    if outcome.failures:
        raise InputError(outcome.failures[-1])


def _live(options: argparse.Namespace) -> None:
    from tqdm import tqdm

    from .live.command import check_recording, watch
    from .live.devices import cameras
    from .live.session import Session

    if options.list:
        _say("\n".join(f"{number}: {name}" for number, name in enumerate(cameras())) or "No camera was found")
        return
    job = dataclasses.replace(_job(options), videos=(options.source or "camera",)).checked()
    if options.solved and not options.record:
        raise InputError("--solved needs a recording to solve; give --record")
    as_shown, as_solved = _Outputs(job, options.output), _Outputs(job, options.solved)
    check_recording(options.record, [*options.output, *options.solved])
    session = Session(options.source, job, options.mirror)
    with tqdm(desc=session.origin.name, unit=" poses", leave=False, disable=None) as bar:
        shown = watch(session, options.record, bool(options.output), bar.update)
    _say(str(shown))
    if options.record:
        _say(f"Wrote {options.record}")
    if options.output:
        footage = options.record or (options.source if Path(options.source).is_file() and not options.mirror else "")
        as_shown.write([shown.take_file(job, str(footage))])
    if options.solved:
        with _progress_bar() as tell:
            as_solved.write(session.solved(tell))
    if shown.error:
        raise shown.error


def _demo(_: argparse.Namespace) -> None:
    names = itertools.chain(["limber_demo"], (f"limber_demo_{number}" for number in itertools.count(2)))
    name = next(name for name in names if not any(Path().glob(f"{name}.*")))
    outputs = ["-o", f"{name}.bvh", "--overlay", f"{name}.mp4"]
    _track(parser().parse_args(["track", str(DEMO_CLIP), "--height", str(DEMO_HEIGHT), "--no-cache", *outputs]))


_COMMANDS = {"track": _track, "export": _export, "batch": _batch, "live": _live, "demo": _demo}


def _refuse_idle_options(options: argparse.Namespace, job: Job) -> list[str]:
    """Gives warnings on those that do no harm."""
    remarks = []
    for name, why in idle_settings(job):
        if name in options:
            negation = "no-" if getattr(options, name) is False else ""
            option = {"heights": "height"}.get(name, name.replace("_", "-"))
            if name not in ("heights", "preset"):  # A height is a fact, and a preset only a wish for speed.
                raise InputError(f"--{negation}{option} {why}")
            remarks.append(f"--{option} {why}")
    if options.draw_modes and not options.overlay:
        raise InputError("--draw-modes has no effect without --overlay")
    if "fps" in options:
        from .stage.inputs import check_rate_is_used

        check_rate_is_used(job)
    return remarks


class _Outputs:
    """Making it checks that each can be written."""

    def __init__(
        self,
        job: Job,
        motions: Sequence[Path],
        calibration: Path | None = None,
        overlay: Path | None = None,
        draw_modes: bool = False,
    ) -> None:
        from .outputs import Output

        self._motions = [Output.of_motion(path, job) for path in motions]
        self._calibration = Output.of_calibration(calibration, job) if calibration else None
        self._overlay = Output.of_overlay(overlay, job) if overlay else None
        self._draw_modes = draw_modes

    @classmethod
    def asked_for(cls, options: argparse.Namespace, job: Job) -> "_Outputs":
        if not (options.output or options.overlay or options.save_calibration):
            raise InputError("nothing to write: give -o OUT.bvh")
        return cls(job, options.output, options.save_calibration, options.overlay, options.draw_modes)

    def write(self, take_files: Sequence["TakeFile"]) -> None:
        """A take for each shot. The overlays come last, as they are slow and may be interrupted."""
        from .formats.exports import export, export_calibration

        for shot, take_file in enumerate(take_files):
            for motion in self._motions:
                people = take_file.figures or take_file.take.performances
                for person in range(len(people) if motion.is_numbered else 1):
                    export(path := motion.claim(shot, person), take_file, person)
                    _say(f"Wrote {path}")
            if self._calibration:
                export_calibration(path := self._calibration.claim(shot), take_file)
                _say(f"Wrote {path}")
        for shot, take_file in enumerate(take_files):
            if self._overlay:
                self._draw(self._overlay.claim(shot), take_file)
        for output in filter(None, [*self._motions, self._calibration, self._overlay]):
            for warning in output.leftovers():
                _warn(warning)

    def _draw(self, path: Path, take_file: "TakeFile") -> None:
        from .formats.overlay import write_overlay

        with _progress_bar() as tell:
            write_overlay(path, take_file, self._draw_modes, Progress(tell, 1).start("Drawing the overlay", 1))
        _say(f"Wrote {path}")


def _warn(warning: str) -> None:
    print("limber: warning:", warning, file=sys.stderr)


def _say(line: str) -> None:
    with suppress(OSError):  # A reader that has gone is no reason to leave the rest unwritten.
        print(line)


@contextmanager
def _progress_bar() -> Iterator[Callable[[Status], None]]:
    """A bar on a terminal, and nothing in a log. Warnings follow it, unless an error does."""
    from tqdm import tqdm

    latest = Status()
    with tqdm(total=1, bar_format="{desc:22}{percentage:3.0f}% |{bar}|{postfix}", leave=False, disable=None) as bar:

        def tell(status: Status) -> None:
            nonlocal latest
            latest, bar.n = status, status.fraction
            bar.set_description_str(status.stage, refresh=False)
            left = status.seconds_left
            bar.set_postfix_str("" if left is None else f"{tqdm.format_interval(left)} left")

        yield tell
    for warning in latest.warnings:
        _warn(warning)
