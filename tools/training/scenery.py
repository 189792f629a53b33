"""What surrounds a rendered figure in the detector's crop, and what a camera does to the picture."""

import io

import numpy as np
from PIL import Image, ImageDraw

from ...addon.capture.detect.blazepose import CROP_SIZE, Region
from ...tracking_core.arrays import Floats
from .filming import WIDTH

_SIDE = WIDTH // 4  # of a layer, which covers the picture
_CROP = (CROP_SIZE, CROP_SIZE)


class Scenery:
    def __init__(self, pixels: Floats, hides: bool, rng: np.random.Generator) -> None:
        """About a figure whose markers are at `pixels` (T, P, 2). If it `hides` them, something stands in front."""
        self._backdrop, self._foreground = _clutter(rng), _foreground(pixels, rng) if hides else None
        self._resolution = int(rng.uniform(0.3, 0.9) * CROP_SIZE) if rng.random() < 0.3 else CROP_SIZE
        self._quality, self._rng = int(rng.integers(50, 96)), rng
        dim = rng.random() < 0.25  # A webcam in a room: dark or washed out, tinted, and noisy.
        levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0.1, 0.3) * dim)
        gains = np.exp(rng.normal(-0.3, 0.3) + rng.normal(0, 0.08, 3)) ** dim
        self._curves = (255 * gains * levels + rng.uniform(0, 30) * dim).clip(0, 255).T.astype(int).ravel().tolist()
        self._grain = (
            rng.normal(0, rng.exponential(4 if dim else 2), (2 * CROP_SIZE, CROP_SIZE, 1)).round().astype("i2")
        )

    def add_bystander(self, figure: np.ndarray, pixels: Floats) -> None:
        """Put a `figure` (256, 256, RGBA) into the backdrop, near the markers' `pixels` (T, P, 2)."""
        side = max(8, int(np.ptp(pixels[0], axis=0).max() / 4 * self._rng.uniform(0.5, 1.3)))
        corner = pixels[0].mean(0) / 4 + side * (self._rng.normal([0, -0.1], [0.3, 0.05]) - 0.5)
        layer = _layer(figure).resize((side, side))
        self._backdrop.paste(layer.convert("RGB"), tuple(corner.astype(int).tolist()), layer)

    def around(self, figure: np.ndarray, region: Region) -> np.ndarray:
        """The RGB crop of `region`, given the figure (256, 256, RGBA) in it."""
        back = _cropped(self._backdrop, region)
        crop = Image.alpha_composite(back, _layer(figure))
        if self._foreground:
            crop.alpha_composite(_cropped(self._foreground, region))
        picture, stream = Image.new("RGB", _CROP), io.BytesIO()
        picture.paste(crop.convert("RGB").point(self._curves), mask=back)  # Beyond the picture's edge all is black.
        grainy = np.asarray(picture) + self._grain[self._rng.integers(CROP_SIZE) :][:CROP_SIZE]
        picture = Image.fromarray(grainy.clip(0, 255).astype("u1")).resize((self._resolution,) * 2)
        picture.save(stream, "JPEG", quality=self._quality)
        return np.asarray(Image.open(stream).resize(_CROP, Image.Resampling.BILINEAR))


def _layer(premultiplied: np.ndarray) -> Image.Image:
    return Image.frombytes("RGBa", _CROP, premultiplied.tobytes()).convert("RGBA")


def _clutter(rng: np.random.Generator) -> Image.Image:
    """Blotches, boxes and lines."""
    cells = rng.integers(3, 40) if rng.random() < 0.8 else rng.integers(40, 200)
    blotches = rng.normal(rng.uniform(50, 200) + rng.normal(0, 18, 3), rng.uniform(3, 25), (cells, cells, 3))
    image = Image.fromarray(blotches.clip(0, 255).astype("u1")).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    for _ in range(rng.integers(60)):
        corner, size = rng.uniform(-40, _SIDE, 2), rng.exponential(40, 2)
        colour = tuple((rng.uniform(20, 235) + rng.normal(0, 22, 3)).astype(int).clip(0, 255))
        if rng.random() < 0.5:
            draw.rectangle([*corner, *corner + size], colour)
        else:
            draw.line([*corner, *corner + 2 * size * rng.integers(-1, 2, 2)], colour, int(rng.integers(1, 7)))
    return image.convert("RGBA")


def _foreground(pixels: Floats, rng: np.random.Generator) -> Image.Image:
    """A pillar, a table or posts in front of the markers' pixels (T, P, 2), on a clear ground."""
    image, mask = _clutter(rng), Image.new("L", (_SIDE, _SIDE))
    (x, y), tall = pixels[rng.integers(len(pixels))].mean(0) / 4, np.ptp(pixels[..., 1], axis=1).max() / 4
    x, half = x + rng.normal(0, 0.15) * tall, rng.uniform(0.04, 0.16) * tall
    pillar, table = [x - half, 0, x + half, WIDTH], [x - 3 * half, y + rng.uniform(0, 0.35) * tall, x + 3 * half, WIDTH]
    posts = [[x + k * 2.5 * half, 0, x + (k * 2.5 + 0.7) * half, WIDTH] for k in (-1, 0, 1)]
    for box in ([pillar], [table], posts)[rng.choice(3, p=[0.4, 0.4, 0.2])]:
        ImageDraw.Draw(mask).rectangle(box, 255)
    image.putalpha(mask)
    return image


def _cropped(layer: Image.Image, region: Region) -> Image.Image:
    matrix = np.column_stack([region.axes * region.side / CROP_SIZE, region.to_picture(np.zeros(2))]) / 4
    return layer.transform(_CROP, Image.Transform.AFFINE, tuple(matrix.ravel()))
