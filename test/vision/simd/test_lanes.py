import numpy as np
import pytest
from numba import njit

from mitd_ros.vision.image.pyramid import gaussian_pyramid, sample
from mitd_ros.vision.simd import lanes


@njit
def arithmetic(a, b, out):
    x, y = lanes.load(a, 3), lanes.load_rows(b, 1, 20)
    lanes.store(out, 0, lanes.if_above(x, y, lanes.root(x) * 2 - y, lanes.floor(y / 3) + lanes.ramp()))
    return lanes.total(x), lanes.lowest(y), lanes.bits_above(x, y)


@njit
def sampled(pyramid, x, y):
    room, (start, width, height) = np.zeros(64, np.float32), pyramid.levels[0]
    room[:16], room[16:32] = x, y
    sample(pyramid.pixels, start, width, height, room, 0, 16)
    return room[:16]


@njit
def four_totals(values):
    return lanes.totals(lanes.load(values, 0), lanes.load(values, 16), lanes.load(values, 32), lanes.load(values, 48))


def test_four_totals_keep_their_order():
    values = np.random.default_rng(0).integers(-99, 99, (4, 16)).astype(np.float32)
    assert four_totals(values) == tuple(values.sum(1))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_lanes_compute_what_numpy_does(dtype):
    a, b = np.random.default_rng(0).integers(0, 256, (2, 40)).astype(dtype)
    x, y, out = a[3:19].astype(float), np.r_[b[1:9], b[21:29]].astype(float), np.empty(16, np.float32)
    assert arithmetic(a, b, out) == (x.sum(), y.min(), ((x > y) << np.arange(16)).sum())
    assert out == pytest.approx(np.where(x > y, np.sqrt(x) * 2 - y, y // 3 + np.arange(16)), abs=1e-4)


def test_sampling_interpolates_and_is_safe_anywhere():
    rows, columns = np.mgrid[:20, :30]
    pyramid = gaussian_pyramid((5 * rows + 2 * columns).astype(np.uint8))
    x, y = np.linspace(0, 29, 16, dtype=np.float32), np.linspace(19, 0, 16, dtype=np.float32)
    assert sampled(pyramid, x, y) == pytest.approx(5 * y + 2 * x, abs=1e-3)
    wild = np.float32([np.nan, np.inf, -np.inf, 1e30] * 4)
    assert sampled(pyramid, wild, wild) == pytest.approx([0, 153, 0, 153] * 4, abs=1e-3)
