"""The colours of an object against those of its surroundings, as two histograms."""

import math

import numpy as np

from mitd_ros.vision.appearance.layers import cover, pixels_of
from mitd_ros.vision.appearance.window import Edges
from mitd_ros.vision.simd.jit import kernel, step

_LUMAS, _CHROMAS = 8, 12
_BINS = _LUMAS * _CHROMAS * _CHROMAS
_SURROUNDINGS = 0.75  # what their pixels count beside the object's; more leaves it only colours that are its alone
_UNKNOWN = 0.55  # the chance that a new colour is the object's; more learns new sides sooner, and cover too
_RARE = 1e-3  # of the box's area
_SHADING = 0.1  # of a bin's count, that the next lighter and darker ones get


@step
def _chroma_bin(difference: float, luma: float) -> np.int32:
    """Neutral lies in the middle of a bin, and bins widen with saturation."""
    bent = np.float32(8) * difference / (abs(difference) + np.float32(0.65) * (luma + np.float32(20)))
    return np.int32(min(max(np.float32(6.5) + bent, np.float32(0)), np.float32(_CHROMAS - 1)))


@kernel
def _look_up(image: np.ndarray, is_coloured: bool, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = image.shape[:2]
    bins, chances = np.empty((rows, columns), np.uint16), np.empty((rows, columns), np.float32)
    for y in range(rows):
        line, above, below = image[y].reshape(-1), image[max(y - 1, 0)], image[min(y + 1, rows - 1)]
        for x in range(columns):
            blue, green, red = np.float32(line[3 * x]), np.float32(line[3 * x + 1]), np.float32(line[3 * x + 2])
            luma = (blue + green + red) * np.float32(1 / 3)
            level = np.float32(3 * _LUMAS) * luma / (np.float32(512) + luma)
            first, second = _chroma_bin(red - green, luma), _chroma_bin((red + green) * np.float32(0.5) - blue, luma)
            bins[y, x] = (np.int32(level) * _CHROMAS + first) * _CHROMAS + second
        for x in range(0 if is_coloured else columns):
            level = 3 * _LUMAS * image[y, x, 1] / (512 + image[y, x, 1])
            across = float(image[y, min(x + 1, columns - 1), 1]) - float(image[y, max(x - 1, 0), 1])
            contrast = abs(across) + abs(float(below[x, 1]) - float(above[x, 1]))
            first, second = int(3 * (level - int(level))), int(4 * contrast / (contrast + 25))
            bins[y, x] = (int(level) * _CHROMAS + first) * _CHROMAS + second
        for x in range(columns):
            chances[y, x] = table[bins[y, x]]
    return bins, chances


@kernel
def _count(bins: np.ndarray, mask: np.ndarray, box: Edges, view: Edges, spill: float) -> np.ndarray:
    """(2, bins): the object's pixels and the others, in areas of the box."""
    counts, area = np.zeros((2, _BINS), np.float32), (box[2] - box[0]) * (box[3] - box[1])
    rows, columns = pixels_of(view, len(bins), 0)
    for y in rows:
        for x in columns:
            near = 0.0
            if mask[y, x] > 0:
                near = cover(box[0] - 1, box[2] + 1, x) * cover(box[1] - 1, box[3] + 1, y)
                counts[0, bins[y, x]] += cover(box[0], box[2], x) * cover(box[1], box[3], y) * mask[y, x] / area
            counts[1, bins[y, x]] += (1 - max(near, spill) * mask[y, x]) / area
    return counts


@kernel
def _blend(counts: np.ndarray, new: np.ndarray, rates: tuple[float, float], chances: np.ndarray) -> float:
    """Move the counts towards the new ones, and renew the chances. Gives their mean over the object."""
    for kind in range(2):
        for at in range(_BINS):
            count = counts[kind, at] + np.float32(rates[kind]) * (new[kind, at] - counts[kind, at])
            counts[kind, at] = count if count > 1e-9 else 0  # denormal numbers are slow
    stride, pure, every = _CHROMAS * _CHROMAS, 0.0, 1e-6
    for at in range(_BINS):
        darker, lighter = at - stride if at >= stride else at, at + stride if at + stride < _BINS else at
        own = counts[0, at] + _SHADING * (counts[0, darker] + counts[0, lighter])
        other = _SURROUNDINGS * (counts[1, at] + _SHADING * (counts[1, darker] + counts[1, lighter]))
        chances[at] = (own + _UNKNOWN * _RARE) / (own + other + _RARE)
        pure, every = pure + counts[0, at] * chances[at], every + counts[0, at]
    return pure / every


class ColourModel:
    """Without colour, finer greys and the local contrast take the place of the two chromas."""

    def __init__(self, is_coloured: bool) -> None:
        self.is_coloured, self._counts = is_coloured, np.zeros((2, _BINS), np.float32)
        self._chances = np.full(_BINS, _UNKNOWN, np.float32)
        self.purity = 0.0
        """The mean chance over the object: near 1 if its colours are its alone."""

    def look_up(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bin of each pixel of a BGR picture, and the chance that it is the object's."""
        return _look_up(image, self.is_coloured, self._chances)

    def learn(
        self, bins: np.ndarray, mask: np.ndarray, box: Edges, view: Edges, rates: tuple[float, float], spill: float
    ) -> None:
        """`rates` are this picture's shares in the object's histogram and in that of its surroundings.

        `spill` is how far the mask is believed beyond the box. With more, an arm becomes part of what it holds.
        """
        self.purity = _blend(self._counts, _count(bins, mask, box, view, spill), rates, self._chances)

    def likeness(self, bins: np.ndarray, mask: np.ndarray, box: Edges, view: Edges) -> float:
        """Whether a box has the object's own colours in their proportions: the Bhattacharyya coefficient."""
        seen, own = _count(bins, (mask + 1) / 2, box, view, 0.0)[0] * self._chances, self._counts[0] * self._chances
        return float(np.sqrt(seen * own).sum()) / math.sqrt(seen.sum() * own.sum() + 1e-9)
