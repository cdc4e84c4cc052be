"""A target's appearance at several resolutions, cut into cells of 8x8 pixels."""

import cv2
import numpy as np

from mitd_ros.vision.geometry.homography import shrink
from mitd_ros.vision.image.pyramid import Pyramid

CELL = 8
_MOST_CELLS, _FEWEST_CELLS = 576, 4
_BLUR = 0.55


def make_template(grey: np.ndarray, mask: np.ndarray | None = None, most_cells: int = _MOST_CELLS) -> Pyramid:
    """Levels that each halve the number of cells and span the whole image.

    A pixel of 0 is not part of the target. Every level has a rim of those around its cells, so that a gradient can
    be read anywhere.
    """
    rows, columns = grey.shape
    cells, grids = min(most_cells, max(rows * columns / CELL**2, 4 * _FEWEST_CELLS)), []
    while cells >= _FEWEST_CELLS:
        narrow = max(2, round((cells * min(rows, columns) / max(rows, columns)) ** 0.5))
        broad = max(2, round(cells / narrow))
        grids.append((broad, narrow) if columns > rows else (narrow, broad))
        cells /= 2
    template = Pyramid.empty([(across * CELL + 2, down * CELL + 2) for across, down in grids], np.uint8)
    template.pixels[:] = 0
    for index, (across, down) in enumerate(grids):
        size = (across * CELL, down * CELL)
        level = np.maximum(cv2.GaussianBlur(shrink(grey, *size), (0, 0), _BLUR), 1)
        template.level(index)[1:-1, 1:-1] = level if mask is None else level * (shrink(mask, *size) > 200)
    return template
