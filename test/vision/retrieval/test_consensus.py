import numpy as np
import pytest

from mitd_ros.vision.geometry.homography import outline, transform
from mitd_ros.vision.retrieval.consensus import hypothesise
from mitd_ros.vision.retrieval.inverted_file import NEIGHBOURS
from mitd_ros.vision.retrieval.postings import post

TILTED = np.array([[110, -25, 200], [30, 95, 240], [0.12, -0.08, 1]])
AFFINE = np.array([[40, 12, 520], [-10, 45, 100], [0, 0, 1.0]])


def frames(count, seed):
    rng = np.random.default_rng(seed)
    axis = rng.uniform(0.02, 0.04, count) * np.exp(2j * np.pi * rng.random(count))
    return np.stack([rng.uniform(-1, 1, (count, 2)), np.c_[axis.real, axis.imag], np.c_[-axis.imag, axis.real]], 1)


def warped(enrolled, warp):
    centres = transform(warp, enrolled[:, 0])
    return np.stack([centres, *(transform(warp, enrolled[:, 0] + enrolled[:, n]) - centres for n in (1, 2))], 1)


def hypotheses(*groups):
    """From groups of a template's number, enrolled frames and the seen ones, which match one to one."""
    postings = np.concatenate([post(np.full(len(own), number), own) for number, own, _ in groups])
    nearest = np.full((len(postings), NEIGHBOURS), -1, np.int32)
    nearest[:, 0] = np.arange(len(postings))
    seen = np.concatenate([group[2] for group in groups]).astype(np.float32)
    return hypothesise(seen, nearest, np.where(nearest < 0, np.inf, 3000).astype(np.float32), postings)


def test_a_homography_is_recovered_among_three_times_as_many_outliers():
    enrolled = frames(40, 0)
    seen = warped(enrolled, TILTED)
    seen[:, 0] += np.random.default_rng(0).normal(0, 0.3, (40, 2))
    found = hypotheses(
        (3, frames(60, 1), warped(frames(60, 2), TILTED)),
        (3, enrolled, seen),
        (4, frames(60, 3), warped(frames(60, 4), TILTED)),
    )
    assert (found.templates[0], found.inliers[0]) == (3, 40)
    assert outline(found.warps[0]) == pytest.approx(outline(TILTED), abs=1)
    assert found.votes[1:].max() < found.votes[0] / 10


def test_one_match_gives_an_affine_warp():
    enrolled = frames(1, 0)
    found = hypotheses((0, enrolled, warped(enrolled, AFFINE)))
    assert found.inliers.tolist() == [1]
    assert outline(found.warps[0]) == pytest.approx(outline(AFFINE), abs=0.3)
    assert found.anchors == pytest.approx(transform(AFFINE, enrolled[:, 0]), abs=1e-3)


def test_each_copy_gets_one_hypothesis_and_the_better_supported_comes_first():
    few, many = frames(10, 0), frames(30, 0)
    found = hypotheses((0, few, warped(few, AFFINE)), (0, many, warped(many, TILTED)))
    assert found.inliers.tolist() == [30, 10]
    assert outline(found.warps[1]) == pytest.approx(outline(AFFINE), abs=0.3)


def test_the_order_of_equals_does_not_depend_on_the_templates_numbers():
    enrolled = frames(6, 0)
    for numbers in (np.random.default_rng(seed).permutation(30).tolist() for seed in range(3)):
        found = hypotheses(*((number, enrolled, warped(enrolled, AFFINE)) for number in numbers))
        assert len(set(found.votes)) == 1
        assert found.templates.tolist() == numbers


def test_no_matches_give_no_hypotheses():
    assert hypotheses((0, frames(0, 0), frames(0, 0))).warps.shape == (0, 3, 3)
