"""The `limber` command's arguments. Those of a job are named as its fields, and are absent unless they were given."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from ...tracking_core.errors import InputError
from ...tracking_core.passes.presets import PRESETS
from .job import TRACKERS

CLIP_OPTIONS = ("start", "end", "treadmill", "loop", "at_origin", "in_place")

_Adder = Callable[..., argparse.Action]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _Once(argparse.Action):
    """For options that someone might repeat for each camera. By default the last would silence the others."""

    def __call__(self, parser: argparse.ArgumentParser, options: argparse.Namespace, value: Any, *_: Any) -> None:  # type: ignore[override]
        if getattr(options, self.dest, None) not in (None, value):
            parser.error(f"{self.option_strings[0]} can be given only once")
        setattr(options, self.dest, value)


def parser() -> argparse.ArgumentParser:
    """Its result's `command` is the name of the one that was asked for."""
    whole = _Parser(prog="limber", description="Markerless motion capture: video in, an animated skeleton out.")
    commands = whole.add_subparsers(required=True, metavar="COMMAND", dest="command")

    def command(name: str, help: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=help, argument_default=argparse.SUPPRESS)

    track = command("track", "track the person in a video")
    track.add_argument("videos", nargs="*", metavar="VIDEO", help="a video or an image sequence, one for each camera")
    for add_group in (_add_outputs, _add_cast, _add_footage, _add_cameras, _add_method):
        add_group(track)

    export = command("export", "write a saved take in another format, or a clip of it")
    export.add_argument("take", type=Path, metavar="TAKE.limber")
    _add_outputs(export)
    _add_clip(export)

    batch = command("batch", "track many videos, and write a take and a clip of each")
    batch.add_argument("inputs", nargs="+", type=Path, metavar="VIDEO_OR_FOLDER")
    batch.add_argument("-o", "--output", action=_Once, type=Path, required=True, metavar="FOLDER")
    batch.add_argument("--format", action="append", choices=("bvh", "trc", "csv"), help="of the clips (default: bvh)")
    _add_performer(batch.add_argument)
    _add_feel(batch.add_argument)
    _add_preset(batch.add_argument)
    _add_clip(batch)

    _add_live(command("live", "follow a camera, or a video that plays at its true speed; Ctrl+C ends it"))

    command("demo", "track the bundled clip; writes a BVH and an overlay into this folder")
    return whole


def _add_outputs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to write").add_argument
    _add_feel(add)
    add("-o", "--output", type=Path, action="append", metavar="OUT", help=".bvh, .trc, .csv, .face.csv or .limber")
    add("--overlay", action=_Once, type=Path, metavar="OUT.mp4", help="a video of the result over the footage")
    add("--save-calibration", action=_Once, type=Path, metavar="OUT.toml", help="the cameras, in Pose2Sim's format")
    add("--draw-modes", action="store_true", help="draw every hypothesis in the overlay")
    parser.set_defaults(output=[], overlay=None, save_calibration=None, draw_modes=False)


def _add_live(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", nargs="?", default="", metavar="SOURCE", help="a camera's name or number, a video or a photograph")
    add("-o", "--output", type=Path, action="append", default=[], metavar="OUT", help="what was shown, as for track")
    add("--record", action=_Once, type=Path, default=None, metavar="OUT.mp4", help="keep the video, with its sound")
    add("--solved", type=Path, action="append", default=[], metavar="OUT", help="the recording, at full quality")
    add("--mirror", action="store_true", default=False, help="flip the picture from left to right")
    add("--list", action="store_true", default=False, help="only name the cameras")
    _add_performer(add)


def _add_feel(add: _Adder) -> None:
    add("--smoothness", type=float, metavar="0..10", help="times the usual strength (default: 1)")
    add("--foot-lock", type=float, metavar="0..10", help="likewise; 0 lets the feet slide")


def _add_clip(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the clip").add_argument
    add("--start", action=_Once, type=float, metavar="SECONDS", help="where it starts in the first video")
    add("--end", action=_Once, type=float, metavar="SECONDS", help="where it ends")
    add("--treadmill", action="store_true", help="give back the travel that a treadmill took away")
    add("--loop", action="store_true", help="find the best cycle, and close it")
    add("--at-origin", action="store_true", help="start over the origin, facing forwards")
    add("--in-place", action="store_true", help="the same, with no travel")


def _add_performer(add: _Adder) -> None:
    add("--height", dest="heights", type=float, action="append", metavar="METRES", help="the performer's")
    add("--hands", action=argparse.BooleanOptionalAction, help="track the fingers; by default, where they can be read")
    add("--face", action=argparse.BooleanOptionalAction, help="track the face; likewise")


def _add_cast(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the performers").add_argument
    _add_performer(add)
    add("--people", type=_people, metavar="N|all", help="track several, into OUT_1, OUT_2 and so on; repeat --height")
    add("--subject", action=_Once, type=float, nargs="+", metavar="N", help="X Y [SECONDS]: a pixel on the performer")


def _add_footage(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the footage").add_argument
    once = partial(add, action=_Once)
    once("--start", type=float, metavar="SECONDS", help="where to start in the first video")
    once("--end", type=float, metavar="SECONDS", help="where to end")
    once("--fps", type=float, help="the frame rate of image sequences, and of keypoints without a video (default: 30)")
    add("--keypoints", nargs="+", action="extend", metavar="PATH", help="another detector's output, for each camera")
    once("--size", type=_size, metavar="WxH", help="the pictures' size, for keypoints without a video")
    add("--matte", dest="mattes", action="append", metavar="PATH", help="your masks of the performer, for each video")
    once("--depth", metavar="DIR", help="16-bit PNG or EXR depth, or PLY point clouds, with the video or alone")
    once("--depth-unit", type=float, metavar="METRES", help="of a stored unit (default: 0.001 for PNG, otherwise 1)")


def _add_cameras(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the cameras").add_argument
    add("--intrinsics", action=_Once, type=float, nargs=4, metavar=("FX", "FY", "CX", "CY"), help="the lens, in pixels")
    add("--in-step", action="store_true", help="the videos start together; by default their offsets are found")
    add("--moving-camera", action="store_true", help="follow the camera's motion; by default it is noticed")
    add("--fixed-camera", dest="moving_camera", action="store_false", help="take the camera as fixed")
    add("--calibration", action=_Once, metavar="FILE", help="Pose2Sim, anipose, FreeMoCap, caliscope or Qualisys")


def _add_preset(add: _Adder) -> None:
    add("--preset", choices=PRESETS, help="speed against accuracy (default: balanced)")
    add("--cache", metavar="DIR", help="where detections are kept between runs (default: your cache folder)")
    add("--no-cache", dest="cache", action="store_const", const=None, help="neither keep nor reuse detections")


def _add_method(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the method").add_argument
    _add_preset(add)
    add("--tracker", choices=TRACKERS, help="the filter (default: mht)")
    add("--modes", type=int, metavar="N", help="the most hypotheses kept in a frame (default: 10)")
    add("--flat", action="store_true", help="track a 2D figure in the picture, for cut-out animation")
    add("--silhouettes", action=argparse.BooleanOptionalAction, help="fit the body to its outline")
    add("--registration", action=argparse.BooleanOptionalAction, help="register the body's templates with the pictures")
    add("--no-stereo", dest="stereo", action="store_false", help="take no depth from cameras that stand close together")
    add("--no-detector", dest="detector", action="store_false", help="track with templates alone")
    add("--bank", action=_Once, metavar="FILE", help="templates rendered in Blender, to track with no detector")
    add("--start-pose", action=_Once, metavar="FILE", help="a pose set on one frame, to start from")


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
