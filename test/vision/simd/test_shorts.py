import numpy as np
from numba import njit

from mitd_ros.vision.simd.shorts import bits_outside, larger, load_shorts, scaled, smaller, store_shorts


@njit
def arithmetic(a, b, out):
    x, y = load_shorts(a, 3), load_shorts(b, 0)
    store_shorts(out, 0, scaled(x + y, 50_000))
    store_shorts(out, 32, larger(x - y, -5) + 1)
    store_shorts(out, 64, smaller(x, y))
    return bits_outside(x - y, -4000, 9000)


def test_shorts_compute_what_numpy_does_even_where_a_sum_needs_all_sixteen_bits():
    a, b = np.random.default_rng(0).integers(0, 32641, (2, 40)).astype(np.int16)
    x, y, out = a[3:35].astype(int), b[:32].astype(int), np.empty((3, 32), np.int16)
    assert arithmetic(a, b, out) == (((x - y < -4000) | (x - y > 9000)) << np.arange(32)).sum()
    assert (out[0].view(np.uint16) == (x + y) * 50_000 // 65536).all()
    assert (out[1:] == [np.maximum(x - y, -5) + 1, np.minimum(x, y)]).all()
