import cv2
import numpy as np
import pytest

from mitd_ros.vision.difference.kernels import correlate, mean_products, moments, rise


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


@pytest.mark.parametrize("taps", [(1, 3), (3, 1), (5, 13), (33, 33)])
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (4, 4), (7, 33), (40, 28), (9, 11, 3), (8, 24, 12)])
def test_a_filter_is_that_of_opencv_even_if_longer_than_the_picture(shape, taps):
    image, across, down = noise(*shape), noise(taps[0], seed=1), noise(taps[1], seed=2)
    assert correlate(image, across, down) == pytest.approx(cv2.sepFilter2D(image, -1, across, down), rel=1e-4)


def test_a_filter_takes_a_crop_of_bytes():
    image, taps = (255 * noise(30, 30)).astype(np.uint8)[3:20, 25:4:-1], noise(5)
    assert correlate(image, taps, taps) == pytest.approx(cv2.sepFilter2D(image, cv2.CV_32F, taps, taps), rel=1e-4)


@pytest.mark.parametrize("shape", [(16, 16), (16, 24), (160, 112)])
def test_products_are_averaged_over_blocks(shape):
    first, second = noise(*shape), noise(*shape, seed=1)
    expected = (first * second).reshape(shape[0] // 4, 4, -1, 4).mean((1, 3))
    assert mean_products(first, second) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("shape", [(4, 4), (4, 6), (1, 34)])
def test_a_threshold_rises_to_the_last_block(shape):
    values = noise(*shape)
    assert rise(values, 0.25, 0.75) == pytest.approx((2 * values - 0.5).clip(0, 1), abs=1e-6)


def test_moments_are_the_normal_equations():
    maps, weights = noise(3, 6, 10), noise(6, 10, seed=1)
    assert moments(maps, weights) == pytest.approx(np.einsum("ayx,byx,yx->ab", maps, maps, weights), rel=1e-5)
