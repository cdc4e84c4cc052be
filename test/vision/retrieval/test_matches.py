import numpy as np
import pytest

from mitd_ros.vision.retrieval.inverted_file import NEIGHBOURS
from mitd_ros.vision.retrieval.matches import MODEL, QUERY, RANK, SEEN, WEIGHT, find_matches
from mitd_ros.vision.retrieval.postings import UNIT, post

RNG = np.random.default_rng(0)
ENROLLED, SEEN_FRAMES = RNG.uniform(-1, 1, (NEIGHBOURS, 3, 2)), RNG.uniform(0, 400, (4, 3, 2)).astype(np.float32)
OWNERS = [5, 2, 5, 70_000, 1, 1, 1, 1]


def matched(*near):
    """Each seen feature has the enrolled ones as its neighbours, in their order, as far as it has distances."""
    postings = post(np.array(OWNERS), ENROLLED)
    distances = np.full((len(near), NEIGHBOURS), np.inf, np.float32)
    for row, own in zip(distances, near, strict=True):
        row[: len(own)] = own
    nearest = np.where(np.isinf(distances), -1, np.arange(NEIGHBOURS)).astype(np.int32)
    table, templates = find_matches(SEEN_FRAMES[: len(near)], nearest, distances, postings)
    return table[:, : len(templates)], templates.tolist()


def test_matches_come_by_template_and_falling_weight_with_both_frames():
    table, templates = matched([9000, 9500], [1000, 2000, 20_000, 21_000])
    queries, ranks = table[QUERY].astype(int), table[RANK].astype(int)
    assert templates == [2, 2, 5, 5, 5, 70_000]
    assert (queries.tolist(), ranks.tolist()) == ([1, 0, 1, 0, 1, 1], [1, 1, 0, 0, 2, 3])
    assert pytest.approx(ENROLLED[ranks].reshape(-1, 6), abs=1 / UNIT) == table[MODEL : MODEL + 6].T
    assert (SEEN_FRAMES[queries].reshape(-1, 6) == table[SEEN : SEEN + 6].T).all()


def test_a_feature_that_many_share_weighs_little_and_gives_four_matches():
    rare, common = matched([3000])[0], matched([3000] * NEIGHBOURS)[0]
    assert sorted(common[RANK]) == [0, 1, 2, 3]
    assert 0 < common[WEIGHT].max() < rare[WEIGHT, 0] / 3


@pytest.mark.parametrize("near", [[], [[]], [[44_000]], [[20_000] * NEIGHBOURS]])
def test_a_neighbour_that_is_no_nearer_than_chance_is_no_match(near):
    assert matched(*near)[1] == []
