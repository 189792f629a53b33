"""Cameras and microphones, through FFmpeg's device for each system."""

import errno
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from ....tracking_core.errors import InputError

RATE = 30  # frames a second that are asked for
_720P = {"video_size": "1280x720", "framerate": str(RATE)}


class _System(NamedTuple):
    """FFmpeg's devices, how a device's name goes into their address, and the options to try in turn."""

    video: str
    video_address: str
    modes: Sequence[dict[str, str]]
    sound: str
    sound_address: str
    sound_options: dict[str, str]


_SYSTEMS = {
    # Uncompressed, most USB cameras give only 10 frames a second at this size.
    "linux": _System("v4l2", "{}", [_720P | {"input_format": "mjpeg"}, {"framerate": str(RATE)}], "alsa", "{}", {}),
    # DirectShow's usual buffer holds one picture, and its usual block of sound is half a second.
    "win32": _System(
        "dshow", "video={}", [_720P | {"rtbufsize": "32M"}, {"rtbufsize": "32M"}],
        "dshow", "audio={}", {"audio_buffer_size": "50"},
    ),
    # AVFoundation takes only a rate that the camera lists, and FFmpeg's own default, 29.97, is seldom one.
    "darwin": _System(
        "avfoundation", "{}:none", [_720P | {"pixel_format": "nv12"}, {"framerate": str(RATE)}, {"framerate": "25"}],
        "avfoundation", "none:{}", {},
    ),
}  # fmt: skip
_CAUSES = {
    errno.EBUSY: "is in use by another program",
    errno.EACCES: "may not be used; allow it in the system's settings",
    errno.EPERM: "may not be used; allow it in the system's settings",
    errno.ENOENT: "is not plugged in",
    errno.ENODEV: "is not plugged in",
}
# Windows and macOS give one code for every fault.
_ANY_CAUSE = "cannot be opened; another program may be using it, or the system's privacy settings may forbid it"


def _system() -> _System:
    return _SYSTEMS.get(sys.platform, _SYSTEMS["linux"])


def _listed(device: str, kind: str) -> list[Any]:
    with suppress(av.FFmpegError):  # DirectShow takes an empty list for a fault.
        return [each for each in av.enumerate_input_devices(device) if kind in (each.media_types or [kind])]
    return []


def cameras() -> dict[str, str]:
    """FFmpeg's name for each, by the name that the user sees."""
    found: dict[str, str] = {}
    for each in _listed(_system().video, "video"):
        if not each.description.startswith("Capture screen"):
            twins = sum(name.startswith(each.description) for name in found)
            found[f"{each.description} ({twins + 1})" if each.description in found else each.description] = each.name
    return found


def camera_named(name: str) -> tuple[str, str]:
    """The user's name and FFmpeg's, of the camera with either name or that number from 0; for none, of the first."""
    found = list(cameras().items())
    for number, pair in enumerate(found):
        if name in ("", str(number), *pair):
            return pair
    if name and Path(name).is_char_device():
        return name, name
    if not name:
        raise InputError("no camera was found; plug one in, or give a video to play")
    raise InputError(f"{name}: no such file or camera; the cameras are: {', '.join(dict(found)) or 'none'}")


def camera_pictures(name: str, device: str) -> Iterator[av.VideoFrame]:
    """They end only with an InputError."""
    system = _system()
    try:
        container = _opened(system.video, [(system.video_address.format(device), mode) for mode in system.modes])
    except av.FFmpegError as error:
        raise InputError(f"{name}: the camera {_CAUSES.get(error.errno or 0, _ANY_CAUSE)}") from error
    with container, suppress(av.FFmpegError):
        yield from _decoded(container)
    raise InputError(f"{name}: the camera has stopped; it may have been unplugged")


def microphone_sound() -> Iterator[av.AudioFrame]:
    """From the system's usual microphone. There is none if that cannot be opened."""
    system = _system()
    if system.sound == "alsa":  # PyAV's copy of ALSA would look where it was built.
        os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")
        os.environ.setdefault("ALSA_PLUGIN_DIR", str(next(Path("/usr").glob("lib*/*/alsa-lib"), "/usr/lib/alsa-lib")))
    names = [each.name for each in _listed("dshow", "audio")] if system.sound == "dshow" else ["default", "sysdefault"]
    attempts = [(system.sound_address.format(name), system.sound_options) for name in names]
    if attempts:
        with suppress(av.FFmpegError), _opened(system.sound, attempts) as container:
            yield from _decoded(container)


def _opened(device: str, attempts: Sequence[tuple[str, dict[str, str]]]) -> InputContainer:
    """The first of these addresses and options that works."""
    for address, options in attempts[:-1]:
        with suppress(av.FFmpegError):
            return av.open(address, format=device, options=options)
    return av.open(attempts[-1][0], format=device, options=attempts[-1][1])


def _decoded(container: InputContainer) -> Iterator[Any]:
    while True:
        try:
            for packet in container.demux(container.streams[0]):
                with suppress(av.InvalidDataError):
                    # A damaged picture comes as an empty packet, which would tell the decoder to end.
                    yield from packet.decode() if packet.size else ()
            return
        except BlockingIOError:  # AVFoundation does not wait for the next one.
            time.sleep(0.002)
