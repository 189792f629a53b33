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
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from ...tracking_core.errors import InputError
from ...tracking_core.passes.presets import PRESETS
from .files import ASSETS, describe
from .idle_settings import idle_settings
from .job import TRACKERS, Job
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
        options = _parser().parse_args(arguments)
        options.run(options)
    except (InputError, OSError, MemoryError) as error:
        print("limber:", describe(error), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _Once(argparse.Action):
    """For options that someone might repeat for each camera. By default the last would silence the others."""

    def __call__(self, parser: argparse.ArgumentParser, options: argparse.Namespace, value: Any, *_: Any) -> None:  # type: ignore[override]
        if getattr(options, self.dest, None) not in (None, value):
            parser.error(f"{self.option_strings[0]} can be given only once")
        setattr(options, self.dest, value)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="limber", description="Markerless motion capture: video in, an animated skeleton out.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    track = commands.add_parser("track", help="track the person in a video", argument_default=argparse.SUPPRESS)
    track.set_defaults(run=_track)
    track.add_argument("videos", nargs="*", metavar="VIDEO", help="a video or an image sequence, one for each camera")
    _add_outputs(track)
    add = track.add_argument_group("the performers").add_argument
    add("--height", dest="heights", type=float, action="append", metavar="METRES", help="repeat it for several people")
    add("--people", type=_people, metavar="N|all", help="track several, into OUT_1, OUT_2 and so on")
    add(
        "--subject",
        action=_Once,
        type=float,
        nargs="+",
        metavar="N",
        help="X Y [SECONDS]: a pixel on the performer, and when",
    )
    add("--hands", action=argparse.BooleanOptionalAction, help="track the fingers; by default, where they can be read")
    add("--face", action=argparse.BooleanOptionalAction, help="track the face; likewise")

    add = track.add_argument_group("the footage").add_argument
    add("--start", action=_Once, type=float, metavar="SECONDS", help="where to start in the first video")
    add("--end", action=_Once, type=float, metavar="SECONDS", help="where to end")
    add(
        "--fps",
        action=_Once,
        type=float,
        help="the frame rate of image sequences, and of keypoints without a video (default: 30)",
    )
    add("--keypoints", nargs="+", action="extend", metavar="PATH", help="another detector's output, for each camera")
    add("--size", action=_Once, type=_size, metavar="WxH", help="the pictures' size, for keypoints without a video")
    add(
        "--matte",
        dest="mattes",
        action="append",
        metavar="PATH",
        help="your own masks of the performer, for each video",
    )
    add(
        "--depth",
        action=_Once,
        metavar="DIR",
        help="16-bit PNG or EXR depth, or PLY point clouds, with the video or alone",
    )
    add(
        "--depth-unit",
        action=_Once,
        type=float,
        metavar="METRES",
        help="of a stored unit (default: 0.001 for PNG, otherwise 1)",
    )
    add = track.add_argument_group("the cameras").add_argument
    add("--intrinsics", action=_Once, type=float, nargs=4, metavar=("FX", "FY", "CX", "CY"), help="the lens, in pixels")
    add("--in-step", action="store_true", help="the videos start together; by default their offsets are found")
    add("--moving-camera", action="store_true", help="follow the camera's motion; by default it is noticed")
    add("--fixed-camera", dest="moving_camera", action="store_false", help="take the camera as fixed")
    add(
        "--calibration",
        action=_Once,
        metavar="FILE",
        help="Pose2Sim, anipose, FreeMoCap or caliscope TOML, or Qualisys .qca.txt",
    )
    add = track.add_argument_group("the method").add_argument
    add("--preset", choices=PRESETS, help="speed against accuracy (default: balanced)")
    add("--tracker", choices=TRACKERS, help="the filter (default: mht)")
    add("--modes", type=int, metavar="N", help="the most hypotheses kept in a frame (default: 10)")
    add("--flat", action="store_true", help="track a 2D figure in the picture, for cut-out animation")
    add("--silhouettes", action=argparse.BooleanOptionalAction, help="fit the body to its outline")
    add("--registration", action=argparse.BooleanOptionalAction, help="register the body's templates with the pictures")
    add("--no-stereo", dest="stereo", action="store_false", help="take no depth from cameras that stand close together")
    add("--no-detector", dest="detector", action="store_false", help="track with templates alone")
    add("--bank", action=_Once, metavar="FILE", help="templates rendered in Blender, in place of the default body's")
    add("--start-pose", action=_Once, metavar="FILE", help="a pose set on one frame, to start from")
    add("--cache", metavar="DIR", help="where detections are kept between runs (default: your cache folder)")
    add("--no-cache", dest="cache", action="store_const", const=None, help="neither keep nor reuse detections")

    export = commands.add_parser(
        "export", help="write a saved take in another format", argument_default=argparse.SUPPRESS
    )
    export.set_defaults(run=_export)
    export.add_argument("take", type=Path, metavar="TAKE.limber")
    _add_outputs(export)

    demo = commands.add_parser("demo", help="track the bundled clip; writes a BVH and an overlay into this folder")
    demo.set_defaults(run=_demo)
    return parser


def _add_outputs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to write").add_argument
    add("--smoothness", type=float, metavar="0..10", help="times the usual strength (default: 1)")
    add("--foot-lock", type=float, metavar="0..10", help="likewise; 0 lets the feet slide")
    add(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="OUT",
        help=".bvh, .trc, .csv, .face.csv, .limber",
    )
    add(
        "--overlay",
        action=_Once,
        type=Path,
        default=None,
        metavar="OUT.mp4",
        help="a video of the result over the footage",
    )
    add(
        "--save-calibration",
        action=_Once,
        type=Path,
        default=None,
        metavar="OUT.toml",
        help="the cameras, in Pose2Sim's format",
    )
    add("--draw-modes", action="store_true", default=False, help="draw every hypothesis in the overlay")


def _people(text: str) -> int | None:
    if text.lower() == "all":
        return None
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a number or 'all', not {text!r}")
    return int(text)


def _size(text: str) -> tuple[int, int]:
    width, _, height = text.lower().partition("x")
    if not (width.isdecimal() and height.isdecimal()):
        raise argparse.ArgumentTypeError(f"give a size such as 1920x1080, not {text!r}")
    return int(width), int(height)


def _track(options: argparse.Namespace) -> None:
    from .store.cache import default_folder

    given = {field.name: getattr(options, field.name) for field in dataclasses.fields(Job) if field.name in options}
    given = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    given.setdefault("cache", str(default_folder()))
    job = Job(**given).checked()
    remarks = _refuse_idle_options(options, job)
    outputs = _Outputs(options, job)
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
    outputs = _Outputs(options, take_file.job)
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
    outputs.write([take_file])


def _demo(_: argparse.Namespace) -> None:
    names = itertools.chain(["limber_demo"], (f"limber_demo_{number}" for number in itertools.count(2)))
    name = next(name for name in names if not any(Path().glob(f"{name}.*")))
    outputs = ["-o", f"{name}.bvh", "--overlay", f"{name}.mp4"]
    _track(_parser().parse_args(["track", str(DEMO_CLIP), "--height", str(DEMO_HEIGHT), "--no-cache", *outputs]))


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
    """All that the options ask for. Making it checks that each can be written."""

    def __init__(self, options: argparse.Namespace, job: Job) -> None:
        from .outputs import Output

        if not (options.output or options.overlay or options.save_calibration):
            raise InputError("nothing to write: give -o OUT.bvh")
        self._motions = [Output.of_motion(path, job) for path in options.output]
        self._calibration = options.save_calibration and Output.of_calibration(options.save_calibration, job)
        self._overlay = options.overlay and Output.of_overlay(options.overlay, job)
        self._draw_modes = options.draw_modes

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
        for shot, take_file in enumerate(take_files if self._overlay else ()):
            from .formats.overlay import write_overlay

            with _progress_bar() as tell:
                report = Progress(tell, 1).start("Drawing the overlay", 1)
                write_overlay(path := self._overlay.claim(shot), take_file, self._draw_modes, report)
            _say(f"Wrote {path}")
        for output in filter(None, [*self._motions, self._calibration, self._overlay]):
            for warning in output.leftovers():
                _warn(warning)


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
