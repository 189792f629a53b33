"""The `limber` command. Heavy imports wait until the arguments have been read, so that mistakes are told at once."""

import argparse
import atexit
import dataclasses
import gc
import io
import itertools
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ...tracking_core.errors import InputError
from ...tracking_core.passes.presets import PRESETS
from .files import ASSETS, check_writable, describe, shot_path
from .job import TRACKERS, Job
from .tasks.progress import Progress, Status
from .tasks.threads import keep_freed_memory, limit_maths_threads

if TYPE_CHECKING:
    from .take_file import TakeFile

DEMO_CLIP, DEMO_HEIGHT = ASSETS / "demo" / "walk.mp4", 1.63


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status 0 on success, 2 for input that cannot be used, and 130 when interrupted."""
    limit_maths_threads()
    keep_freed_memory()
    atexit.register(gc.freeze)  # A last search for cycles would only delay the exit.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no half-written file stays
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log on Windows cannot hold every file's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = _parser().parse_args(arguments)
        options.run(options)
    except (InputError, OSError) as error:
        print("limber:", describe(error), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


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
    add("--subject", type=float, nargs="+", metavar="N", help="X Y [SECONDS]: a pixel on the performer, and when")

    add = track.add_argument_group("the footage").add_argument
    add("--start", type=float, metavar="SECONDS", help="where to start in the first video")
    add("--end", type=float, metavar="SECONDS", help="where to end")
    add("--fps", type=float, help="the frame rate of image sequences, and of keypoints without a video (default: 30)")
    add("--keypoints", nargs="+", action="extend", metavar="PATH", help="OpenPose or AlphaPose output, for each camera")
    add("--size", type=_size, metavar="WxH", help="the pictures' size, for keypoints without a video")
    add(
        "--matte",
        dest="mattes",
        action="append",
        metavar="PATH",
        help="your own masks of the performer, for each video",
    )
    add("--depth", metavar="DIR", help="16-bit PNG or EXR depth, or PLY point clouds, with the video or alone")
    add("--depth-unit", type=float, metavar="METRES", help="of a stored unit (default: 0.001 for PNG, otherwise 1)")
    add = track.add_argument_group("the cameras").add_argument
    add("--intrinsics", type=float, nargs=4, metavar=("FX", "FY", "CX", "CY"), help="the lens, in pixels")
    add("--in-step", action="store_true", help="the videos start together; by default their offsets are found")
    add("--moving-camera", action="store_true", help="follow the camera's motion; by default it is noticed")
    add("--fixed-camera", dest="moving_camera", action="store_false", help="take the camera as fixed")
    add("--calibration", metavar="FILE", help="Pose2Sim, anipose, FreeMoCap or caliscope TOML, or Qualisys .qca.txt")
    add = track.add_argument_group("the method").add_argument
    add("--preset", choices=PRESETS, help="speed against accuracy (default: balanced)")
    add("--tracker", choices=TRACKERS, help="the filter (default: mht)")
    add("--modes", type=int, metavar="N", help="how many hypotheses the MHT keeps")
    add("--flat", action="store_true", help="track a 2D figure in the picture, for cut-out animation")
    add("--silhouettes", action=argparse.BooleanOptionalAction, help="fit the body to its outline")
    add("--registration", action=argparse.BooleanOptionalAction, help="register the body's templates with the pictures")
    add("--no-stereo", dest="stereo", action="store_false", help="take no depth from cameras that stand close together")
    add("--no-detector", dest="detector", action="store_false", help="track with templates alone")
    add("--bank", metavar="FILE", help="templates rendered in Blender, in place of the default body's")
    add("--start-pose", metavar="FILE", help="a pose set on one frame, to start from")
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
    add("-o", "--output", type=Path, action="append", default=[], metavar="OUT", help=".bvh, .trc, .csv or .limber")
    add("--overlay", type=Path, default=None, metavar="OUT.mp4", help="a video of the result over the footage")
    add("--save-calibration", type=Path, default=None, metavar="OUT.toml", help="the cameras, in Pose2Sim's format")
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
    _check_outputs(options, job)
    from .pipeline import run

    with _progress_bar() as tell:
        take_files = run(job, tell)
    for shot, take_file in enumerate(take_files):
        _write_outputs(options, take_file, shot)


def _export(options: argparse.Namespace) -> None:
    from .take_file import read_take_file

    take_file = read_take_file(options.take)
    _check_outputs(options, take_file.job)
    if feel := {name: getattr(options, name) for name in ("smoothness", "foot_lock") if name in options}:
        from .tasks.revision import Revision

        with _progress_bar() as tell:
            for person, saved in enumerate(take_file.take.performances):
                revision = Revision(
                    str(options.take), person, saved.corrections, dataclasses.replace(saved.feel, **feel)
                )
                take_file = revision.applied_to(take_file, tell)
    _write_outputs(options, take_file)


def _demo(_: argparse.Namespace) -> None:
    names = itertools.chain(["limber_demo"], (f"limber_demo_{number}" for number in itertools.count(2)))
    name = next(name for name in names if not any(Path().glob(f"{name}.*")))
    outputs = ["-o", f"{name}.bvh", "--overlay", f"{name}.mp4"]
    _track(_parser().parse_args(["track", str(DEMO_CLIP), "--height", str(DEMO_HEIGHT), "--no-cache", *outputs]))


def _check_outputs(options: argparse.Namespace, job: Job) -> None:
    from .formats.exports import check_format

    if not (options.output or options.overlay or options.save_calibration):
        raise InputError("nothing to write: give -o OUT.bvh")
    for path in options.output:
        check_format(path, job.flat)
    if options.save_calibration and options.save_calibration.suffix.lower() != ".toml":
        raise InputError(f"{options.save_calibration}: a calibration's name must end with .toml")
    if options.overlay:
        from .formats.overlay import check_overlay_name

        check_overlay_name(options.overlay)
    for path in filter(None, [*options.output, options.save_calibration, options.overlay]):
        check_writable(path)
        if path.exists() and any(Path(source).exists() and path.samefile(source) for source in job.inputs):
            raise InputError(f"{path}: is one of the inputs; give the output another name")


def _write_outputs(options: argparse.Namespace, take_file: "TakeFile", shot: int = 0) -> None:
    from .formats.exports import export_calibration, export_everyone

    for path in options.output:
        for written in export_everyone(shot_path(path, shot), take_file):
            print("Wrote", written)
    if options.save_calibration:
        export_calibration(path := shot_path(options.save_calibration, shot), take_file)
        print("Wrote", path)
    if options.overlay:
        from .formats.overlay import write_overlay

        with _progress_bar() as tell:
            report = Progress(tell, 1).start("Drawing the overlay", 1)
            write_overlay(path := shot_path(options.overlay, shot), take_file, options.draw_modes, report)
        print("Wrote", path)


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
        print("limber: warning:", warning, file=sys.stderr)
