"""The four distances of Wang et al., on five silhouettes that differ only in their wings."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitd_ros import MitdError, TemplateClassifier
from mitd_ros.media.scenes import picture
from mitd_ros.vision.alignment.classifier import METRICS

POINTS = np.float32([[0, 0], [99, 0], [49.5, 99]])


def plane(span, sweep):
    image = np.full((100, 100), 70, np.uint8)
    wing = [(50, 30), (50 + span, 45 + sweep), (50 + span, 52 + sweep), (50, 58), (50 - span, 52 + sweep)]
    cv2.fillPoly(image, [np.int32([*wing, (50 - span, 45 + sweep)])], 170)
    cv2.ellipse(image, (50, 50), (5, 34), 0, 0, 360, 220, -1)
    return cv2.GaussianBlur(image, (0, 0), 1)


PLANES = {f"{span}/{sweep}": plane(span, sweep) for span, sweep in ((34, 0), (34, 20), (22, 8), (30, -14), (18, 24))}
NAME, IMAGE = next(iter(PLANES.items()))


def moved(image, x):
    return cv2.warpAffine(image, np.float32([[1, 0, x], [0, 1, 0]]), (100, 100), borderMode=cv2.BORDER_REPLICATE)


def rate(classifier, sigma, border=cv2.BORDER_REPLICATE):
    rng, right = np.random.default_rng(0), []
    for name, image in [*PLANES.items()] * 20:
        warp = cv2.getAffineTransform(POINTS, np.float32(POINTS + rng.normal(0, sigma, (3, 2))))
        right.append(classifier.classify(cv2.warpAffine(image, warp, (100, 100), borderMode=border)).name == name)
    return np.mean(right)


@pytest.mark.parametrize("metric", METRICS)
def test_a_template_is_at_no_distance_from_itself(metric):
    classifier = TemplateClassifier(PLANES, metric=metric)
    for name, image in PLANES.items():
        found = classifier.classify(image)
        assert (found.name, found.distance) == (name, pytest.approx(0, abs=0.01))


def test_the_euclidean_distance_is_in_grey_levels():
    assert TemplateClassifier({NAME: IMAGE}, "ed").classify(IMAGE + 20).distance == pytest.approx(20, abs=0.1)


def test_each_metric_undoes_more_of_a_shift():
    ed, td, itd, mitd = (TemplateClassifier({NAME: IMAGE}, m).classify(moved(IMAGE, 4)).distance for m in METRICS)
    assert ed > td > 4 * itd
    assert mitd < 1.5


def test_recognition_rises_from_metric_to_metric():
    ed, td, itd, single = (rate(TemplateClassifier(PLANES, m, single_start=True), 20) for m in METRICS)
    assert max(ed, td) < itd < single < rate(TemplateClassifier(PLANES), 20)


@pytest.mark.parametrize("border", [cv2.BORDER_REPLICATE, cv2.BORDER_CONSTANT])
def test_the_default_withstands_strong_warps(border):
    assert rate(TemplateClassifier(PLANES), 20, border) >= 0.92


@pytest.mark.parametrize(
    "form",
    [
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None],
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        lambda image: cv2.resize(image, (40, 55), interpolation=cv2.INTER_AREA),
        lambda image: cv2.resize(image, (3000, 2000)),
        lambda image: image.astype(np.uint16) << 4,
        lambda image: np.asfortranarray(image)[20::2, 30::2],
    ],
)
def test_a_crop_may_have_any_size_and_layout(form):
    pictures = {name: picture(name) for name in ("astronaut", "chelsea", "coffee")}
    assert TemplateClassifier(pictures).classify(form(pictures["coffee"])).name == "coffee"


def test_alpha_marks_what_is_compared():
    opaque = cv2.erode((IMAGE > 120).astype(np.uint8) * 255, np.ones((3, 3)))
    elsewhere = np.where(IMAGE > 75, IMAGE, 255).astype(np.uint8)
    assert TemplateClassifier({NAME: np.dstack([IMAGE] * 3 + [opaque])}).classify(elsewhere).distance < 3


@settings(max_examples=25)
@given(st.sampled_from(METRICS), st.integers(4, 150), st.integers(4, 150), st.integers(1, 256))
def test_any_crop_is_no_farther_than_by_the_euclidean_distance(metric, rows, columns, levels):
    crop = np.random.default_rng(levels).integers(0, levels, (rows, columns), np.uint8)
    templates = {**PLANES, "blank": np.zeros((8, 8), np.uint8)}
    found = TemplateClassifier(templates, metric).classify(crop)
    assert 0 <= found.distance <= TemplateClassifier(templates, "ed").classify(crop).distance


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (({},), "at least one"),
        (([IMAGE],), "must be a dict"),
        ((PLANES, "cosine"), "one of ed, td, itd, mitd"),
        (({"cow": None},), "'cow' must be a NumPy array"),
        (({"cow": np.zeros((50, 50, 4), np.uint8)},), "'cow' is nearly all transparent"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(MitdError, match=message):
        TemplateClassifier(*arguments)


@pytest.mark.parametrize("crop", ["cow.png", IMAGE / 255, IMAGE[0], IMAGE[:0], IMAGE[:3], np.dstack([IMAGE] * 2)])
def test_a_bad_crop_is_refused(crop):
    with pytest.raises(MitdError, match=r"the crop (must be|is empty)"):
        TemplateClassifier(PLANES).classify(crop)
