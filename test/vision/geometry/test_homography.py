import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mitd_ros.vision.geometry.homography import SQUARE, outline, warp_onto


@given(st.integers(0, 10_000))
def test_a_warp_has_the_outline_that_it_was_made_for(seed):
    rng = np.random.default_rng(seed)
    corners = (SQUARE + rng.uniform(-0.4, 0.4, (4, 2))) * rng.uniform(10, 3000) + rng.uniform(-5000, 5000, 2)
    assert outline(warp_onto(corners, 40, -8)) == pytest.approx(corners - (40, -8), abs=1e-6)
