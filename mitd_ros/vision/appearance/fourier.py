"""The unitary Fourier transform of 32x32 cells of lanes. At this size a library's call costs more than the work.

Cells are flat, row by row. A spectrum has the first 17 rows; each entry is its real lanes, then its imaginary ones.
"""

import numpy as np

from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, load, store

CELLS = 32
ROWS, ENTRY = CELLS // 2 + 1, 2 * WIDTH
_REVERSED = np.array([int(f"{at:05b}"[::-1], 2) * ENTRY for at in range(CELLS)])
_COSINES, _SINES = (turn(np.arange(CELLS // 2) * 2 * np.pi / CELLS).astype(np.float32) for turn in (np.cos, np.sin))


@kernel
def _butterflies(line: np.ndarray, sign: float) -> None:
    """In place, from entries in bit-reversed order."""
    for stage in range(5):
        half = 1 << stage
        for offset in range(half):
            cosine, sine = _COSINES[offset << (4 - stage)], np.float32(sign) * _SINES[offset << (4 - stage)]
            for first in range(offset * ENTRY, CELLS * ENTRY, 2 * half * ENTRY):
                second = first + half * ENTRY
                real, imaginary = load(line, second), load(line, second + WIDTH)
                real, imaginary = real * cosine - imaginary * sine, real * sine + imaginary * cosine
                own, own_imaginary = load(line, first), load(line, first + WIDTH)
                store(line, first, own + real)
                store(line, first + WIDTH, own_imaginary + imaginary)
                store(line, second, own - real)
                store(line, second + WIDTH, own_imaginary - imaginary)


@step
def _copy(source: np.ndarray, at: int, target: np.ndarray, to: int, sign: float) -> None:
    """One entry, or with a sign of -1 its conjugate."""
    store(target, to, load(source, at))
    store(target, to + WIDTH, load(source, at + WIDTH) * sign)


@step
def _transform_rows(spectrum: np.ndarray, line: np.ndarray, sign: float) -> None:
    for start in range(0, len(spectrum), CELLS * ENTRY):
        for column in range(CELLS):
            _copy(spectrum, start + column * ENTRY, line, _REVERSED[column], 1.0)
        _butterflies(line, sign)
        for column in range(CELLS):
            _copy(line, column * ENTRY, spectrum, start + column * ENTRY, 1.0)


@kernel
def spectrum_of(cells: np.ndarray, taper: np.ndarray) -> np.ndarray:
    """After multiplying the cells by `taper` across and down."""
    spectrum, line = np.empty(ROWS * CELLS * ENTRY, np.float32), np.empty(CELLS * ENTRY, np.float32)
    for column in range(CELLS):
        for row in range(CELLS):
            own = load(cells, (row * CELLS + column) * WIDTH) * (taper[row] * taper[column] / CELLS)
            store(line, _REVERSED[row], own)
            store(line, _REVERSED[row] + WIDTH, own * 0)
        _butterflies(line, -1.0)
        for row in range(ROWS):
            _copy(line, row * ENTRY, spectrum, (row * CELLS + column) * ENTRY, 1.0)
    _transform_rows(spectrum, line, -1.0)
    return spectrum


@kernel
def cells_of(spectrum: np.ndarray) -> np.ndarray:
    """The inverse. It overwrites the spectrum."""
    cells, line = np.empty(CELLS * CELLS * WIDTH, np.float32), np.empty(CELLS * ENTRY, np.float32)
    _transform_rows(spectrum, line, 1.0)
    for column in range(CELLS):
        for row in range(CELLS):
            source = (min(row, CELLS - row) * CELLS + column) * ENTRY
            _copy(spectrum, source, line, _REVERSED[row], 1.0 if row < ROWS else -1.0)
        _butterflies(line, 1.0)
        for row in range(CELLS):
            store(cells, (row * CELLS + column) * WIDTH, load(line, row * ENTRY) * (1 / CELLS))
    return cells
