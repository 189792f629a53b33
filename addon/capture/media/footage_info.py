"""What is known of a video without its pixels. Apart from the reader, so that a take file opens without PyAV."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FootageInfo:
    """A video or an image sequence.

    Attributes:
        path: The video, or the sequence's first image.
        width, height: Pixels as displayed: upright and square. All image coordinates are in these.
        fps: The usual rate; single frames may come early or late.
        duration: Seconds from the first frame to the end of the last.
        rotation: Degrees anticlockwise that turn the stored picture upright: 0, 90, 180 or 270. From a video's display
            matrix, or the first image's EXIF.
        mirrored: Whether the picture is also flipped from left to right, after it is turned.
        pixel_aspect: A stored pixel's width over its height.
        has_pictures: False where there are only keypoints; `path` is then theirs.
        focal_length: The lens's 35 mm equivalent in millimetres, if the file states it.
    """

    path: str
    width: int
    height: int
    fps: float
    duration: float
    frame_count: int
    rotation: int = 0
    pixel_aspect: float = 1.0
    is_sequence: bool = False
    has_pictures: bool = True
    mirrored: bool = False
    focal_length: float | None = None
