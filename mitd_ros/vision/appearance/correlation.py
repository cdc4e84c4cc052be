"""A discriminative correlation filter that is confined to the object, and learnt by preconditioned gradient steps.

Places and sizes are in the pixels of a window, from its middle. A cell is two of them.
"""

from typing import Any

import numpy as np

from mitd_ros.vision.appearance.fourier import CELLS, ENTRY, ROWS, cells_of, spectrum_of
from mitd_ros.vision.appearance.gradients import cell_features
from mitd_ros.vision.appearance.window import SIDE, Window
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, if_above, load, store, total

_TAPER = (np.hanning(CELLS + 2)[1:-1] ** 0.7).astype(np.float32)  # more damps the wrap-around, and what has moved far
_FLAT = np.ones(CELLS, np.float32)
_FREQUENCIES = np.fft.fftfreq(CELLS)
_PEAK_WIDTH = 0.105  # of the object's size; less places it more exactly, and bears less change
_DAMPING = 0.1  # of the mean power; less learns fine detail and noise
_POWER_RATE = 0.1  # a frame's share in that power
_DECAY, _DECAY_OUTSIDE = 0.02, 0.1  # a step's share of forgetting, and that of weights which have lost their support
_NOTHING = 1e-18  # a squared weight; left to decay it would become a denormal number, which is slow
_SUPPORT = 0.6  # of the box, from its middle: an outline lies a little beyond the half
_BACKGROUND = 0.4  # what is learnt of cells in the box that are not the object's
_REHEARSAL = 0.3  # the rate at which the mean look is learnt again
_COLOUR_SHARE = 0.5  # beside the response; more holds what changes shape, less what has common colours
_COLOUR_BOX = 0.85  # of the box, over which its colours are averaged
_INERTIA = 0.3  # against a jump; more resists a neighbour, and loses what darts


@step
def _correlate(weights: np.ndarray, real: Any, imaginary: Any, at: int) -> tuple[Any, Any]:
    own, own_imaginary = load(weights, at), load(weights, at + WIDTH)
    return own * real + own_imaginary * imaginary, own * imaginary - own_imaginary * real


@step
def _integrate(plane: np.ndarray, sums: np.ndarray) -> None:
    for y in range(len(plane)):
        line = np.float32(0)
        for x in range(len(plane)):
            line += plane[y, x]
            sums[y + 1, x + 1] = sums[y, x + 1] + line


@step
def _vertex(before: float, top: float, after: float) -> float:
    return min(max((after - before) / (2 * (2 * top - before - after) + 1e-9), -0.5), 0.5)


@kernel
def _locate(
    weights: np.ndarray, spectrum: np.ndarray, chances: np.ndarray, width: float, height: float
) -> tuple[float, float, float]:
    products, sums = np.empty_like(spectrum), np.zeros((SIDE + 1, SIDE + 1), np.float32)
    for at in range(0, len(spectrum), ENTRY):
        real, imaginary = _correlate(weights, load(spectrum, at), load(spectrum, at + WIDTH), at)
        store(products, at, real)
        store(products, at + WIDTH, imaginary)
    _integrate(chances, sums)
    channels, (response, scores) = cells_of(products), np.empty((2, CELLS, CELLS), np.float32)
    across, down = max(round(width * _COLOUR_BOX / 2), 1), max(round(height * _COLOUR_BOX / 2), 1)
    prior = np.exp(-4 * _INERTIA / (width * height) * (np.arange(CELLS) - CELLS // 2) ** 2)
    best, row, column = -np.inf, CELLS // 2, CELLS // 2
    for y in range(CELLS):
        top, bottom = max(2 * y - down, 0), min(2 * y + down, SIDE)
        for x in range(CELLS):
            left, right = max(2 * x - across, 0), min(2 * x + across, SIDE)
            colour = (sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]) / (
                4 * across * down
            )
            response[y, x] = total(load(channels, ((y ^ CELLS // 2) * CELLS + (x ^ CELLS // 2)) * WIDTH))
            scores[y, x] = (response[y, x] + _COLOUR_SHARE * colour) * prior[y] * prior[x]
            if scores[y, x] > best and min(x, y) > 0 and max(x, y) < CELLS - 1:
                best, row, column = scores[y, x], y, x
    right = _vertex(scores[row, column - 1], scores[row, column], scores[row, column + 1])
    below = _vertex(scores[row - 1, column], scores[row, column], scores[row + 1, column])
    return 2 * (column + right) - CELLS, 2 * (row + below) - CELLS, response[row, column]


@kernel
def _centred(spectrum: np.ndarray, x: float, y: float, power: np.ndarray) -> np.ndarray:
    """The spectrum of the cells with this place moved to the middle. Also fills in its power."""
    moved = np.empty_like(spectrum)
    across, down = np.exp(1j * np.pi * x * _FREQUENCIES), np.exp(1j * np.pi * y * _FREQUENCIES)
    for entry in range(ROWS * CELLS):
        at, turn = entry * ENTRY, down[entry // CELLS] * across[entry % CELLS]
        real, imaginary = load(spectrum, at), load(spectrum, at + WIDTH)
        store(moved, at, real * turn.real - imaginary * turn.imag)
        store(moved, at + WIDTH, real * turn.imag + imaginary * turn.real)
        power[entry] = total(real * real + imaginary * imaginary)
    return moved


@step
def _correction(weights: np.ndarray, sample: np.ndarray, at: int, wanted: float, gain: float) -> tuple[Any, Any]:
    """Of one entry of the weights, towards the wanted response to a sample."""
    real, imaginary = load(sample, at), load(sample, at + WIDTH)
    found, found_imaginary = _correlate(weights, real, imaginary, at)
    lack, surplus = gain * (wanted - total(found)), gain * total(found_imaginary)
    return real * lack - imaginary * surplus, real * surplus + imaginary * lack


@kernel
def _step(
    weights: np.ndarray, sample: np.ndarray, mean: np.ndarray, damping: np.ndarray, sigmas: np.ndarray, rate: float
) -> np.ndarray:
    """As cells, towards a Gaussian peak for the sample and for the mean look."""
    change = np.empty_like(sample)
    across = np.exp(-2 * (np.pi * sigmas[0] * _FREQUENCIES) ** 2) * sigmas[0]
    down = np.exp(-2 * (np.pi * sigmas[1] * _FREQUENCIES) ** 2) * sigmas[1] * 2 * np.pi / CELLS
    for entry in range(ROWS * CELLS):
        at, wanted = entry * ENTRY, down[entry // CELLS] * across[entry % CELLS]
        new = _correction(weights, sample, at, wanted, rate / damping[entry])
        old = _correction(weights, mean, at, wanted, _REHEARSAL / damping[entry])
        store(change, at, new[0] + old[0])
        store(change, at + WIDTH, new[1] + old[1])
    return cells_of(change)


@step
def _support(mask: np.ndarray, box: tuple[float, float, float, float], column: int, row: int) -> float:
    """How far a cell may have weights: if it is in the box, and more if the object is next to it."""
    across = min(box[2] * _SUPPORT / 2 - abs(column - (CELLS - 1) / 2) + 0.5, 1)
    down = min(box[3] * _SUPPORT / 2 - abs(row - (CELLS - 1) / 2) + 0.5, 1)
    if min(across, down) <= 0:
        return 0.0
    own = 0.0
    for y in (-1, 1, 2):
        for x in (-1, 1, 2):
            at = min(max(int(2 * row + box[1] + y), 0), SIDE - 1), min(max(int(2 * column + box[0] + x), 0), SIDE - 1)
            own = max(own, mask[at])
    return across * down * (_BACKGROUND + (1 - _BACKGROUND) * own)


@kernel
def _learn(
    cells: np.ndarray,
    weights: np.ndarray,
    mean: np.ndarray,
    usual_power: np.ndarray,
    spectrum: np.ndarray,
    mask: np.ndarray,
    box: tuple[float, float, float, float],
    rates: tuple[float, float, float],
) -> None:
    """Improve `cells`, of which `weights` is the spectrum. The `rates` are those of them, the mean and the power."""
    power = np.empty_like(usual_power)
    sample = _centred(spectrum, box[0], box[1], power)
    for at in range(0, len(mean), WIDTH):
        store(mean, at, load(mean, at) + (load(sample, at) - load(mean, at)) * rates[1])
    usual_power += rates[2] * (power - usual_power)
    damping = usual_power + 0.3 * power + _DAMPING * usual_power.mean() + 1e-9
    sigmas = np.maximum(_PEAK_WIDTH * (np.array(box[2:]) + np.sqrt(box[2] * box[3])) / 4, 0.6)
    change = _step(weights, sample, mean, damping, sigmas, rates[0])
    for cell in range(CELLS * CELLS):
        support = _support(mask, box, cell % CELLS, cell // CELLS)
        own = load(cells, cell * WIDTH) + load(change, cell * WIDTH) * support
        own = if_above(own * own, _NOTHING, own, 0)
        store(cells, cell * WIDTH, own * (1 - _DECAY - _DECAY_OUTSIDE * (1 - support)))


def described(window: Window) -> np.ndarray:
    """The spectrum of its features."""
    return spectrum_of(cell_features(window.fine, window.colours), _TAPER)


class CorrelationFilter:
    def __init__(self, spectrum: np.ndarray, mask: np.ndarray, box: Box) -> None:
        self._cells, self._power = np.zeros(CELLS * CELLS * WIDTH, np.float32), np.zeros(ROWS * CELLS, np.float32)
        self._weights, self._mean = np.zeros_like(spectrum), np.zeros_like(spectrum)
        for _ in range(8):
            self._take(spectrum, mask, box, (1.2, 1.0, 1.0))

    def locate(self, spectrum: np.ndarray, chances: np.ndarray, box: Box) -> tuple[Box, float]:
        """The best place for a box by response and by the `chances` of its colours; and the response, up to about 1."""
        x, y, response = _locate(self._weights, spectrum, chances, box.width, box.height)
        return Box(x, y, box.width, box.height), response

    def learn(self, spectrum: np.ndarray, mask: np.ndarray, box: Box, rate: float, mean_rate: float) -> None:
        self._take(spectrum, mask, box, (float(rate), float(mean_rate), _POWER_RATE))

    def _take(self, spectrum: np.ndarray, mask: np.ndarray, box: Box, rates: tuple[float, float, float]) -> None:
        _learn(self._cells, self._weights, self._mean, self._power, spectrum, mask, (*box,), rates)
        self._weights = spectrum_of(self._cells, _FLAT)
