"""Masks with no network: what differs from the scene behind, for a fixed camera."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ..arrays import Bools, Floats, Ints
from .pictures import in_sigmas, tones_of

Bytes = NDArray[np.uint8]

_DIFFERENT = 1.3  # standard deviations of tone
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
    labels = ndimage.label(ndimage.maximum_filter(ndimage.minimum_filter(mask, 2)[coarse], 4))[0]
    sizes = np.bincount(labels[counted[coarse] & (labels > 0)], minlength=1)
    if 4 * sizes.max() < _LEAST_SHARE * mask.size:
        return np.zeros_like(mask)
    chosen = (labels == sizes.argmax()).repeat(2, 0).repeat(2, 1)
    return np.asarray(mask & chosen[: mask.shape[0], : mask.shape[1]])


@dataclass(frozen=True)
class Backdrop:
    plate: Bytes  # (H, W, 3): the tones of the empty scene
    uncovered: Bools  # (H, W): false where the person never left
    likeness: Floats  # by colour bin: the chance that it is the person's and not the scene's
    is_shadow: Bools  # by colour bin

    @classmethod
    def of(cls, pictures: Bytes) -> "Backdrop":
        """From RGB pictures (K, H, W, 3) from all through the take."""
        plate = np.sort(pictures, 0)[len(pictures) // 2]
        upper, lower, tones = [], [], tones_of(plate)
        for picture in pictures[::2]:
            changed = _difference(tones_of(picture), tones) > _DIFFERENT
            rows, columns = np.nonzero(_largest(changed, changed))
            is_low = rows > 0.25 * rows.min(initial=len(plate)) + 0.75 * rows.max(initial=0)
            is_darker = picture[rows, columns].sum(1) < plate[rows, columns].sum(1)
            upper.append(picture[rows, columns][~is_low])
            lower.append(picture[rows, columns][is_low & is_darker])
        person, about_feet = (_shares(np.concatenate(each)) for each in (upper, lower))
        is_shadow = (about_feet > 8 * person) & (about_feet > 0.003)
        likeness = np.maximum(person, about_feet)
        likeness /= likeness + _shares(plate[::2, ::2].reshape(-1, 3))

        # Where the person lingered, the median is the person. There the scene is what recurs and is unlike them.
        doubtful = likeness[_bins(plate)] > 0.7
        readings = pictures[:, doubtful]
        reading_tones = in_sigmas(tones_of(readings))
        support = np.array([(((reading_tones - each) ** 2).sum(-1) < 0.2).sum(0) for each in reading_tones])
        merits = support * (1.02 - likeness[_bins(readings)]) * (support > 2)
        plate[doubtful] = readings[merits.argmax(0), np.arange(readings.shape[1])]
        return cls(tones_of(plate), likeness[_bins(plate)] < 0.95, likeness.astype(np.float32), is_shadow)

    def chances(self, picture: Bytes) -> Floats:
        """(H, W): that each pixel of an RGB picture is the person; all zero if nobody is there."""
        bins = _bins(picture)
        differs = np.clip(_difference(tones_of(picture), self.plate) / _DIFFERENT - 0.5, 0, 1) * ~self.is_shadow[bins]
        chances = np.where(~self.uncovered & (self.likeness[bins] > 0.95) & ~self.is_shadow[bins], 1, differs)
        person = _largest(chances > 0.5, differs > 0.5)
        return np.where(person, chances, np.minimum(chances, 0.3)).astype(np.float32) * person.any()
