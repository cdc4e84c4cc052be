import cv2
import numpy as np
import pytest

from mitd_ros.vision.difference.blocks import INNER, MARGIN, reduce
from mitd_ros.vision.difference.chroma import compare_chroma
from mitd_ros.vision.difference.displacement import displaced
from mitd_ros.vision.difference.occlusion import enclosure
from mitd_ros.vision.difference.structure import compare_structure
from mitd_ros.vision.difference.tone import compare_tone

SPOT = np.s_[48:80, 40:72]


def texture(rows=96, columns=104, seed=0):
    """With a margin."""
    shape = (rows + 2 * MARGIN, columns + 2 * MARGIN)
    smooth = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape).astype(np.float32), (0, 0), 1.5)
    return (110 + 30 * smooth / smooth.std()).clip(1, 255)


def compared(around, original):
    level = original[INNER].astype(np.uint8)
    return compare_structure(level, around, np.ones_like(level))


@pytest.mark.parametrize("shape", [(16, 16), (16, 200), (200, 16), (96, 104)])
def test_less_light_is_no_difference(shape):
    structure = compared(0.5 * texture(*shape) + 10, texture(*shape))
    assert structure.mismatch.max() == 0
    assert structure.gain == pytest.approx(0.5, abs=0.05)


def test_a_slight_shift_and_blur_are_the_camera_s():
    shifted = cv2.warpAffine(texture(), np.array([[1, 0, 0.5], [0, 1, -0.25]]), texture().shape[::-1])
    sharp, soft = compared(shifted, texture()), compared(cv2.GaussianBlur(shifted, (0, 0), 1.2), texture())
    x, y = sharp.imaging.sources
    assert (x[48, 52], y[48, 52]) == pytest.approx((51.5, 48.25), abs=0.1)
    assert soft.imaging.blurriness > sharp.imaging.blurriness + 0.5
    assert soft.mismatch.max() < 0.1


@pytest.mark.parametrize("is_moved", [False, True])
def test_other_print_within_is_told_from_print_that_has_moved(is_moved):
    around = texture()
    around[SPOT] = (np.roll(texture(), (4, -6), (0, 1)) if is_moved else texture(seed=1))[SPOT]
    structure = compared(around, texture())
    assert structure.mismatch[11:13, 9:11].min() > 0.8
    assert structure.mismatch[:6].max() == 0
    assert enclosure(structure).enclosed[11:13, 9:11].min() == 1
    assert displaced(structure, reduce(around, 2))[11:13, 9:11].mean() == pytest.approx(float(is_moved), abs=0.3)


def test_glare_is_where_the_dark_tones_are_lighter_too():
    around = texture()
    around[SPOT] = 250
    glare = compare_tone(compared(around, texture()), around[INNER]).glare
    assert glare[11:13, 9:11].min() > 0.9
    assert glare[:5].max() < 0.05


def test_a_warm_light_is_no_other_hue_but_swapped_inks_are():
    template = cv2.resize(np.uint8([[(40, 40, 200), (40, 180, 40)], [(200, 60, 40), (150, 150, 150)]]), (20, 20))
    weights = np.ones((20, 20), np.float32)
    warm = compare_chroma(template, (template * (0.85, 1, 1.15)).astype(np.uint8), weights)
    assert warm.cast.real == pytest.approx(0.707 * np.log(1.15 / 0.85), abs=0.03)
    assert warm.hue.max() < 0.2
    assert compare_chroma(template, template[..., ::-1], weights).hue[0, 0] > 1
