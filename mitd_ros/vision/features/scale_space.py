"""SIFT's Gaussian scale space (Lowe 2004, section 3), with no doubled first octave."""

import numpy as np

from mitd_ros.vision.image.pyramid import Pyramid, halvings
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, load, store

STEPS = 3
"""Levels per doubling of the blur."""
LEVELS = STEPS + 3
"""Levels per octave."""
BASE_BLUR = 1.0
"""Less than Lowe's 1.6: it finds some of the small features for which he doubles the image."""
GREY = 64
"""Stored units per grey value."""
_CAMERA_BLUR = 0.5


def _taps() -> np.ndarray:
    """Row l holds the centre and one side of the filter that makes level l from the level before it."""
    blurs = np.array([_CAMERA_BLUR, *(BASE_BLUR * 2 ** (np.arange(LEVELS) / STEPS))])
    added, offsets = np.sqrt(np.diff(blurs**2))[:, None], np.arange(WIDTH)
    taps = np.exp(-0.5 * (offsets / added) ** 2) * (offsets <= 3 * added + 0.3)
    return (taps / (2 * taps.sum(1, keepdims=True) - 1)).astype(np.float32)


_TAPS = _taps()
_BLOCK = 4 * WIDTH  # four sums at once keep the multipliers busy
_RING = 16  # rows, a power of two above the longest filter


def empty_space(width: int, height: int) -> Pyramid:
    return Pyramid.empty([size for size in halvings(width, height, WIDTH) for _ in range(LEVELS)], np.int16)


@step
def _filter(source: np.ndarray, places: np.ndarray, taps: np.ndarray, out: np.ndarray, to: int, width: int) -> None:
    """Weigh the rows of `source` that start at `places`, which has the filter's centre in its middle."""
    radius = len(places) // 2
    for x in range(0, width, _BLOCK):
        at, tap = places[radius] + x, taps[0]
        a, b = load(source, at) * tap, load(source, at + WIDTH) * tap
        c, d = load(source, at + 2 * WIDTH) * tap, load(source, at + 3 * WIDTH) * tap
        for k in range(1, radius + 1):
            before, after, tap = places[radius - k] + x, places[radius + k] + x, taps[k]
            a += (load(source, before) + load(source, after)) * tap
            b += (load(source, before + WIDTH) + load(source, after + WIDTH)) * tap
            c += (load(source, before + 2 * WIDTH) + load(source, after + 2 * WIDTH)) * tap
            d += (load(source, before + 3 * WIDTH) + load(source, after + 3 * WIDTH)) * tap
        store(out, to + x, a)
        store(out, to + x + WIDTH, b)
        store(out, to + x + 2 * WIDTH, c)
        store(out, to + x + 3 * WIDTH, d)


@kernel
def _blur(pixels: np.ndarray, source: int, target: int, width: int, height: int, taps: np.ndarray) -> None:
    """Filter each row into a ring that stays in the cache, and the columns from there. May work in place."""
    radius, stride = np.count_nonzero(taps) - 1, (width // _BLOCK + 1) * _BLOCK + WIDTH
    room = np.zeros((_RING + 3) * stride, np.float32)
    aligned = -(np.int64(room.ctypes.data) // 4) % WIDTH + WIDTH
    row, ring = aligned, aligned + stride + WIDTH
    across, down = np.arange(row - radius, row + radius + 1), np.empty(2 * radius + 1, np.int64)
    for y in range(height + radius):
        if y < height:
            for x in range(0, width, WIDTH):
                store(room, row + x, load(pixels, source + y * width + x))
            store(room, row - WIDTH, room[row])
            store(room, row + width, room[row + width - 1])
            _filter(room, across, taps, room, ring + y % _RING * stride, width)
        if y >= radius:
            for k in range(len(down)):
                down[k] = ring + min(max(y - 2 * radius + k, 0), height - 1) % _RING * stride
            _filter(room, down, taps, room, row, width)
            for x in range(0, width, WIDTH):
                x = min(x, width - WIDTH)
                store(pixels, target + (y - radius) * width + x, load(room, row + x) + 0.5)


def fill_space(space: Pyramid, grey: np.ndarray) -> None:
    """Blur a grey image of at least 16x16 into a space of its size."""
    np.multiply(grey, GREY, out=space.level(0), dtype=np.int16)
    for index, (start, width, height) in enumerate(space.levels.tolist()):
        level = index % LEVELS
        if index and not level:
            space.level(index)[:] = space.level(index - LEVELS + STEPS)[::2, ::2]
        else:
            _blur(space.pixels, start - width * height * bool(level), start, width, height, _TAPS[level])
