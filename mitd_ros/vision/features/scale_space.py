"""SIFT's Gaussian scale space (Lowe 2004, section 3), with no doubled first octave."""

import numpy as np

from mitd_ros.vision.image.pyramid import Pyramid, halvings
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH
from mitd_ros.vision.simd.shorts import SHORTS, load_shorts, scaled, store_shorts

STEPS = 3
"""Levels per doubling of the blur."""
LEVELS = STEPS + 3
"""Levels per octave."""
BASE_BLUR = 1.0
"""Less than Lowe's 1.6: it finds some of the small features for which he doubles the image."""
GREY = 128
"""Stored units per grey value. The sum of two pixels still fits in 16 bits."""
_CAMERA_BLUR = 0.5
_IMAGE = 2  # the level in whose place the image waits to be blurred


def _filters() -> tuple[np.ndarray, np.ndarray]:
    """For each level, the centre and one side of the filter from the level before, in 65536ths; and how many."""
    blurs = np.array([_CAMERA_BLUR, *(BASE_BLUR * 2 ** (np.arange(LEVELS) / STEPS))])
    added, offsets = np.sqrt(np.diff(blurs**2))[:, None], np.arange(8)
    taps = np.exp(-0.5 * (offsets / added) ** 2) * (offsets <= 3 * added + 0.3)
    taps = np.rint(65536 * taps / (2 * taps.sum(1, keepdims=True) - 1))
    taps[:, 0] = 65536 - 2 * taps[:, 1:].sum(1)
    return taps.astype(np.uint16), np.count_nonzero(taps, 1)


_TAPS, _LENGTHS = _filters()
_BLOCK = 2 * SHORTS  # two sums at once keep the multipliers busy


def empty_space(width: int, height: int, spare: np.ndarray | None = None) -> Pyramid:
    """In the `spare` pixels of an earlier one if they suffice, since new memory is slow to touch."""
    space = Pyramid.empty([size for size in halvings(width, height, WIDTH) for _ in range(LEVELS)], np.int16)
    needed = len(space.pixels) + 2 * _BLOCK
    space.levels[LEVELS:, 0] += _BLOCK  # so that the first octave spills into no other, which may be ready
    return Pyramid(spare if spare is not None and len(spare) >= needed else np.empty(needed, np.int16), space.levels)


@step
def _filter(
    source: np.ndarray, at: int, stride: int, room: tuple[int, int], taps: np.ndarray, out: np.ndarray, to: int
) -> None:
    """One block, from its neighbours at multiples of `stride`. Beyond the `room` on either side the last repeats."""
    rounding = len(taps) // 2  # what cutting each product loses on average
    a, b = (
        scaled(load_shorts(source, at), taps[0]) + rounding,
        scaled(load_shorts(source, at + SHORTS), taps[0]) + rounding,
    )
    for k in range(1, len(taps)):
        before, after = at - min(k, room[0]) * stride, at + min(k, room[1]) * stride
        a = a + scaled(load_shorts(source, before) + load_shorts(source, after), taps[k])
        b = b + scaled(load_shorts(source, before + SHORTS) + load_shorts(source, after + SHORTS), taps[k])
    store_shorts(out, to, a)
    store_shorts(out, to + SHORTS, b)


@step
def _blur(
    pixels: np.ndarray, source: int, target: int, width: int, height: int, taps: np.ndarray, row: np.ndarray
) -> None:
    """Down the columns into `row`, and along that. Its last block spills over into what is written later."""
    for y in range(height):
        for x in range(0, width, _BLOCK):
            _filter(pixels, source + y * width + x, width, (y, height - 1 - y), taps, row, SHORTS + x)
        store_shorts(row, 0, row[SHORTS])
        store_shorts(row, SHORTS + width, row[SHORTS + width - 1])
        for x in range(0, width, _BLOCK):
            _filter(row, SHORTS + x, 1, (1 << 62, 1 << 62), taps, pixels, target + y * width + x)


@step
def _halve(pixels: np.ndarray, source: int, stride: int, target: int, width: int, height: int, row: np.ndarray) -> None:
    """Keep every second pixel. Going through `row` tells the compiler that source and target do not overlap."""
    for y in range(height):
        for x in range(np.uint64(width)):
            row[x] = pixels[np.uint64(source + 2 * y * stride) + x + x]
        for left in range(0, width, SHORTS):
            store_shorts(pixels, target + y * width + left, load_shorts(row, left))


@kernel
def _fill(pixels: np.ndarray, levels: np.ndarray, first: int, end: int, row: np.ndarray) -> None:
    for index in range(first, end):
        start, width, height, level = levels[index, 0], levels[index, 1], levels[index, 2], index % LEVELS
        if index and not level:
            _halve(pixels, levels[index - LEVELS + STEPS, 0], levels[index - 1, 1], start, width, height, row)
        else:
            _blur(
                pixels,
                levels[index - 1 if index else _IMAGE, 0],
                start,
                width,
                height,
                _TAPS[level, : _LENGTHS[level]],
                row,
            )


def begin_space(space: Pyramid, grey: np.ndarray) -> None:
    """Blur a grey image of at least 16x16 into a space of its size, up to the level that the next octave comes from."""
    image = space.level(_IMAGE)
    image[:] = grey
    image *= GREY
    fill_levels(space, range(STEPS + 1))


def fill_levels(space: Pyramid, indices: range) -> None:
    """Each from the level before it; the first of an octave from the octave before."""
    _fill(*space, indices.start, indices.stop, np.empty(space.levels.item(1) + 2 * _BLOCK, np.int16))
