"""Masks with no network: what differs from the scene behind, for a fixed camera."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..arrays import Bools, Floats, Ints
from .pictures import in_sigmas, tones_of

Bytes = NDArray[np.uint8]

# Standard deviations of tone.
_DIFFERENT, _NOISE = (0.6, 1.3), 5  # the least and the most that tells the figure from the scene; times the noise
_GUESSED, _LIKE_SCENE, _RESTLESS = 1.0, 0.8, 0.2
_LEAST_SHARE = 0.001  # of the picture, for a person
_BINS = 32  # for each of red, green and blue


def _bins(colours: Bytes) -> Ints:
    red, green, blue = np.moveaxis(colours // (256 // _BINS), -1, 0).astype(np.uint16)
    return (red * _BINS + green) * _BINS + blue


def _shares(colours: Bytes) -> Floats:
    """How common each bin is among colours (P, 3), with some of each given to its neighbours."""
    counts = np.bincount(_bins(colours), minlength=_BINS**3).reshape((_BINS,) * 3) / max(len(colours), 1)
    shares: Floats = ndimage.gaussian_filter(counts, 0.5, mode="nearest").ravel() + 1e-7
    return shares


def _difference(tones: Bytes, plate: Bytes) -> Floats:
    """(H, W), in standard deviations, whatever the exposure."""
    change = tones.astype(np.float32) - plate
    change -= np.median(change[::8, ::8], (0, 1))
    return in_sigmas(np.sqrt(np.einsum("hwc,hwc->hw", change, change)))


def _largest(mask: Bools, counted: Bools) -> Bools:
    """The part of a mask (H, W) that holds the most of `counted`, with the scraps that nearly touch it."""
    coarse = (slice(None, None, 2),) * 2
    labels = ndimage.label(ndimage.maximum_filter(ndimage.minimum_filter(mask, 2)[coarse], 7))[0]
    sizes = np.bincount(labels[counted[coarse] & (labels > 0)], minlength=1)
    if 4 * sizes.max() < _LEAST_SHARE * mask.size:
        return np.zeros_like(mask)
    chosen = (labels == sizes.argmax()).repeat(2, 0).repeat(2, 1)
    return np.asarray(mask & chosen[: mask.shape[0], : mask.shape[1]])


@dataclass(frozen=True)
class Backdrop:
    plate: Bytes  # (H, W, 3): the tones of the empty scene, guessed where the figure never left
    threshold: Floats  # (H, W): the difference from it, in standard deviations, at which a pixel is the figure
    lingered: Bools  # (H, W): where the figure is for over half of the time
    is_shadow: Bools  # by colour bin

    @classmethod
    def of(cls, pictures: Bytes) -> "Backdrop":
        """From RGB pictures (K, H, W, 3) from all through the take."""
        tones = _steadied(np.array([tones_of(picture) for picture in pictures]))
        plate = np.partition(tones, len(tones) // 2, 0)[len(tones) // 2]
        changes = np.array([_difference(each, plate) for each in tones])
        unrest = ndimage.uniform_filter(np.partition(changes, len(tones) // 2, 0)[len(tones) // 2], 3)
        noise = float(np.quantile(unrest, 0.7))
        threshold = np.full(unrest.shape, np.clip(_NOISE * noise, *_DIFFERENT), np.float32)
        visited = np.partition(changes, -2, 0)[-2] > _DIFFERENT[1]
        # Where the figure is for over half of the time, the median is the figure, and it is never quite at rest.
        lingered = _solid(
            unrest > max(2 * noise + 0.05, _RESTLESS), visited, np.median((changes > _DIFFERENT[1]).sum((1, 2)))
        )
        if lingered.any():
            scene, figure = _shares(plate[~lingered][::5]), _shares(tones[(changes > _DIFFERENT[1]) & ~lingered])
            scenery = scene / (scene + figure)
            lingered &= (unrest > 2 * noise + 0.05) | (scenery[_bins(plate)] < 0.1)
            guessed = _uncover(plate, tones, lingered, noise, scenery[_bins(tones[:, lingered])])
            threshold[guessed] = _GUESSED
        # Compression smears the scene's own edges whenever something moves near them.
        threshold = np.maximum(threshold, 0.6 * _difference(ndimage.uniform_filter(plate, (5, 5, 1)), plate))
        threshold = np.minimum(ndimage.maximum_filter(threshold, 3), _DIFFERENT[1])
        return cls(plate, threshold, lingered, _shadow_colours(pictures[::2], tones[::2], plate))

    def chances(self, picture: Bytes) -> Floats:
        """(H, W): that each pixel of an RGB picture is the person; all zero if nobody is there."""
        shadow = ndimage.maximum_filter(ndimage.minimum_filter(self.is_shadow[_bins(picture)], 2), 4)  # with its edge
        differences = _difference(tones_of(picture), self.plate) * ~shadow
        # A blurred edge lies where the difference is half of what it is beside it.
        threshold = np.maximum(self.threshold, 0.35 * ndimage.maximum_filter(differences, 5))
        chances = np.clip(ndimage.uniform_filter(np.minimum(differences / threshold, 2), 3) - 0.5, 0, 1)
        person = _largest(chances > 0.5, differences > _DIFFERENT[1])
        for box in ndimage.find_objects(person.view(np.uint8)) if self.lingered.any() else ():
            # Where the plate is least sure, a hole is likelier to be its fault than a gap between limbs.
            holes = ndimage.binary_fill_holes(person[box]) & ~person[box] & self.lingered[box]
            person[box] |= holes
            chances[box][ndimage.binary_dilation(holes)] = 1
        return np.where(person, chances, np.minimum(chances, 0.3)).astype(np.float32) * person.any()


def _steadied(tones: Bytes) -> Bytes:
    """Pictures (K, H, W, 3), all at the first one's exposure."""
    shifts = np.median(tones[:, ::8, ::8].astype(np.int16) - tones[0, ::8, ::8], (1, 2)).astype(np.int16)
    steady: Bytes = (tones - shifts[:, None, None]).clip(0, 255).astype(np.uint8)
    return steady


def _solid(restless: Bools, visited: Bools, area: float) -> Bools:
    """The restless part (H, W) of the figure, with the plain patches in it. The figure usually has this `area`."""
    figure = ndimage.maximum_filter(_largest(visited | restless, visited), 5)
    reach, cores = 5 + max(restless.shape) // 60, ndimage.minimum_filter(restless & figure, 4)
    closed = ndimage.minimum_filter(ndimage.maximum_filter(cores, reach), reach - 4)
    labels = ndimage.label(ndimage.binary_fill_holes(closed))[0]
    # Edges that flicker are restless too, but small.
    return np.asarray((np.bincount(labels.ravel()) > 0.08 * area)[labels] & (labels > 0))


def _uncover(plate: Bytes, tones: Bytes, lingered: Bools, noise: float, scenery: Floats) -> Bools:
    """Mend the plate where the figure `lingered`, with what recurs there and is like the scene to the sides.

    `scenery` (K, P) is the chance that each reading there is of the scene, by its colour alone.
    Gives the pixels (H, W) where nothing is, and the scene to the sides is all that there is to go by.
    """
    rows, columns = np.nonzero(lingered)
    places, width = np.arange(plate.shape[1]), plate.shape[1]
    left = np.maximum.accumulate(np.where(lingered, 0, places), 1)[lingered]
    right = np.minimum.accumulate(np.where(lingered, width - 1, places)[:, ::-1], 1)[:, ::-1][lingered]
    smooth = ndimage.median_filter(plate, (3, 1, 1))
    beside = in_sigmas(np.array([smooth[rows, (end + step).clip(0, width - 1)] for end, step in _sides(left, right)]))
    readings = in_sigmas(tones[:, lingered])
    strangeness = np.min([((readings - side) ** 2).sum(-1) for side in beside], 0)
    support = np.array([(((readings - each) ** 2).sum(-1) < (3 * noise + 0.1) ** 2).sum(0) for each in readings])
    # In a busy scene, no colour is very like the next.
    busy = np.median(((beside[1:] - beside[:-1]) ** 2).sum(-1), 0)
    likeness, recurring = 1 / (1 + strangeness / (_LIKE_SCENE**2 + busy)), np.minimum(support / 4, 1)
    best = (recurring * (likeness + scenery)).argmax(0), np.arange(len(rows))
    uncovered = ((readings[best] - in_sigmas(plate[lingered])) ** 2).sum(-1) > _DIFFERENT[1] ** 2
    sureness = recurring[best] * np.maximum(likeness[best], scenery[best] * uncovered)
    known = ndimage.uniform_filter(_spread(lingered, sureness, 1), 5)[lingered] > 0.4
    nearer = np.where(columns - left < right - columns, left, right)
    plate[lingered] = np.where(known[:, None], tones[:, lingered][best], smooth[rows, nearer])
    return _spread(lingered, ~known, 0) > 0


def _sides(left: Ints, right: Ints) -> list[tuple[Ints, int]]:
    return [(end, sign * step) for end, sign in ((left, -1), (right, 1)) for step in range(1, 28, 3)]


def _spread(where: Bools, values: np.ndarray, elsewhere: float) -> Floats:
    picture = np.full(where.shape, elsewhere, np.float32)
    picture[where] = values
    return picture


def _shadow_colours(pictures: Bytes, tones: Bytes, plate: Bytes) -> Bools:
    """By colour bin: those that darken the floor about the feet, and are not on the rest of the figure."""
    upper, lower = [], []
    for picture, own in zip(pictures, tones, strict=True):
        changed = _difference(own, plate) > _DIFFERENT[1]
        rows, columns = np.nonzero(_largest(changed, changed))
        is_low = rows > 0.25 * rows.min(initial=len(plate)) + 0.75 * rows.max(initial=0)
        is_darker = own[rows, columns, 0] < plate[rows, columns, 0]
        upper.append(picture[rows, columns][~is_low])
        lower.append(picture[rows, columns][is_low & is_darker])
    person, about_feet = (_shares(np.concatenate(each)) for each in (upper, lower))
    return np.asarray((about_feet > 8 * person) & (about_feet > 0.003))
