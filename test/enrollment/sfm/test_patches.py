"""Affine alignment of small patches."""

import cv2
import numpy as np

from mitd_ros.enrollment.sfm.patches import align, cut, with_gradients
from mitd_ros.media.scenes import backdrop

GREY = cv2.GaussianBlur(np.float32(cv2.cvtColor(backdrop("gravel", (300, 300)), cv2.COLOR_BGR2GRAY)), (0, 0), 1)
CENTRES = np.random.default_rng(0).integers(80, 220, (60, 2)).astype(float)
PATCHES = cut(with_gradients(GREY), CENTRES)


def upright_at(pixels):
    return np.dstack([np.tile(np.eye(2), (len(pixels), 1, 1)), pixels])


def test_a_known_warp_is_recovered_under_other_light():
    truth = np.array([[0.85, 0.1, 5], [-0.05, 1.05, 2]])
    targets = CENTRES @ truth[:, :2].T + truth[:, 2]
    image = 0.6 * cv2.warpAffine(GREY, truth, (300, 300), flags=cv2.INTER_CUBIC) + 30
    warps, zncc = align(PATCHES, np.arange(len(CENTRES)), image, upright_at(targets + 0.8))
    assert np.median(np.linalg.norm(warps[..., 2] - targets, axis=1)) < 0.05
    assert np.abs(np.median(warps[..., :2], axis=0) - truth[:, :2]).max() < 0.02
    assert np.median(zncc) > 0.99


def test_a_warp_that_leaves_the_image_scores_nothing():
    _, zncc = align(PATCHES, np.arange(3), GREY, upright_at([[2, 100], [100, 1e9], [np.nan, 100]]))
    assert not zncc.any()
