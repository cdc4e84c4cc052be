"""Small linear systems inside kernels, where Numba's `np.linalg` would need SciPy."""

import math

import numpy as np

from mitd_ros.vision.simd.jit import step


@step
def factor_spd(a: np.ndarray, n: int) -> bool:
    """Overwrite the lower triangle of the leading n x n of `a` with its Cholesky factor. The upper one is not used.

    False if the matrix is not positive definite to working precision, or not finite.
    """
    for i in range(n):
        for j in range(i + 1):
            rest = a[i, j]
            for k in range(j):
                rest -= a[i, k] * a[j, k]
            if j < i:
                a[i, j] = rest / a[j, j]
            elif rest > 1e-14 * abs(a[i, i]):
                a[i, i] = math.sqrt(rest)
            else:
                return False
    return True


@step
def substitute_forward(factor: np.ndarray, b: np.ndarray, n: int) -> None:
    """Overwrite b[:n] with L^-1 b. If L is the factor of b's covariance, this whitens b."""
    for i in range(n):
        rest = b[i]
        for k in range(i):
            rest -= factor[i, k] * b[k]
        b[i] = rest / factor[i, i]


@step
def solve_factored(factor: np.ndarray, b: np.ndarray, n: int) -> None:
    """Overwrite b[:n] with the solution of a system that `factor_spd` has factored."""
    substitute_forward(factor, b, n)
    for i in range(n - 1, -1, -1):
        rest = b[i]
        for k in range(i + 1, n):
            rest -= factor[k, i] * b[k]
        b[i] = rest / factor[i, i]


@step
def solve_spd(a: np.ndarray, b: np.ndarray, n: int) -> bool:
    """Factor `a` in place and overwrite b[:n] with the solution. False, with `b` as it was, if `factor_spd` fails."""
    if not factor_spd(a, n):
        return False
    solve_factored(a, b, n)
    return True
