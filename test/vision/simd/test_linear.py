import numba
import numpy as np
import pytest

from mitd_ros.vision.simd.linear import solve_spd


@numba.njit
def solve(a, b, n):
    return solve_spd(a, b, n)


@pytest.mark.parametrize("n", [1, 2, 6, 8])
def test_solves_the_leading_block_from_its_lower_triangle(n):
    rng = np.random.default_rng(n)
    root, b = rng.normal(size=(8, 12)), rng.normal(size=8)
    a, x = root @ root.T, b.copy()
    assert solve(np.tril(a), x, n)
    np.testing.assert_allclose(x, [*np.linalg.solve(a[:n, :n], b[:n]), *b[n:]])


@pytest.mark.parametrize("a", [[[0, 0], [0, 0]], [[1, 1], [1, 1]], [[1, 2], [2, 1]], [[np.nan, 0], [0, 1]]])
def test_refuses_what_is_not_positive_definite(a):
    b = np.array([1.0, 2.0])
    assert not solve(np.array(a, float), b, 2)
    assert b.tolist() == [1.0, 2.0]
