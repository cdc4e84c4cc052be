"""OpenCV's SIFT is the reference."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitd_ros.media.scenes import picture
from mitd_ros.vision.features.scale_space import BASE_BLUR, GREY, begin_space, empty_space, fill_levels
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.geometry.homography import transform


def grey(name):
    return cv2.cvtColor(picture(name), cv2.COLOR_BGR2GRAY)


def ours(image, budget):
    features = Sift().extract(image, budget)
    return features.affine_frames[:, 0], features.descriptors.astype(np.float32)


def opencv(image, budget):
    keys, descriptors = cv2.SIFT_create(budget).detectAndCompute(image, None)
    return np.float32([key.pt for key in keys]), descriptors


def quality(extract, image, affine):
    """The shares of the chosen features that are found again, and that are matched correctly."""
    moved = cv2.warpAffine(image, affine, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    (points, descriptors), (others, other_descriptors) = extract(image, 500), extract(moved, 10_000)
    expected = transform(np.vstack([affine, [0, 0, 1]]), points)
    inside = ((expected > 0) & (expected < image.shape[::-1])).all(1)
    apart = np.linalg.norm(expected[:, None] - others, axis=2)
    nearest = [match.trainIdx for match in cv2.BFMatcher().match(descriptors, other_descriptors)]
    return np.array(
        [(apart.min(1) < 2)[inside].mean(), (apart[np.arange(len(descriptors)), nearest] < 2)[inside].mean()]
    )


@pytest.mark.parametrize(("angle", "scale", "squeeze"), [(35, 1, 1), (110, 0.8, 1), (0, 1, 0.8)])
def test_features_repeat_and_match_about_as_well_as_opencvs(angle, scale, squeeze):
    images = [grey(name) for name in ("astronaut", "coffee", "chelsea", "gravel")]
    affine = cv2.getRotationMatrix2D((250, 200), angle, scale) * [[squeeze], [1]]
    own, reference = (np.mean([quality(extract, image, affine) for image in images], 0) for extract in (ours, opencv))
    assert (own > 0.8 * reference).all()
    assert own[1] > 0.35


def test_each_level_has_its_blur():
    image = grey("gravel")[:101, :133]
    space = empty_space(133, 101)
    begin_space(space, image)
    fill_levels(space, range(4, 6))
    for level in range(6):
        added = ((BASE_BLUR * 2 ** (level / 3)) ** 2 - 0.25) ** 0.5
        expected = cv2.GaussianBlur(image.astype(np.float32), (0, 0), added)
        assert np.abs(space.level(level) / GREY - expected)[10:-10, 10:-10].max() < 1


@pytest.mark.parametrize(("x", "y", "sigma"), [(60, 50, 3), (61.5, 48.5, 2.5), (70.3, 55.8, 7)])
def test_a_blob_gives_its_place_and_size(x, y, sigma):
    rows, columns = np.mgrid[:120, :140]
    image = 40 + 180 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * sigma**2))
    features = Sift().extract(image.round().astype(np.uint8), 50)
    frame = features.affine_frames[features.strengths.argmax()]
    assert frame[0] == pytest.approx((x, y), abs=0.15)
    assert np.hypot(*frame[1]) == pytest.approx(0.89 * sigma, rel=0.1)  # the lower blur of the difference


def test_the_budget_reaches_the_faint_half_of_a_frame():
    image = grey("gravel").copy()
    image[:, 256:] //= 5
    across = Sift().extract(image, 1200).affine_frames[:, 0, 0]
    assert 1200 <= len(across) <= 2400
    assert (across > 270).mean() > 0.08


@settings(max_examples=40)
@given(st.integers(1, 150), st.integers(1, 150), st.sampled_from([1, 2, 256]))
def test_any_image_gives_features_within_it(rows, columns, shades):
    image = (np.random.default_rng(rows).integers(0, shades, (rows, columns)) * (256 // shades)).astype(np.uint8)
    frames = Sift().extract(image, 100).affine_frames
    assert np.isfinite(frames).all()
    assert ((frames[:, 0] >= 0) & (frames[:, 0] < (columns, rows))).all()
