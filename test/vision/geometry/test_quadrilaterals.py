import numpy as np
import pytest

from mitd_ros.media.scenes import place
from mitd_ros.vision.geometry.homography import area, side_lengths
from mitd_ros.vision.geometry.quadrilaterals import corners_around


@pytest.mark.parametrize(("tilt", "roll"), [(0, 0), (0, 30), (45, -25)])
def test_a_rectangle_with_blunt_corners_gets_its_own_back(tilt, roll):
    corners = place(np.zeros((300, 400)), tilt=tilt, axis=40, roll=roll).corners
    blunt = np.vstack([0.9 * corners + 0.1 * np.roll(corners, turn, axis=0) for turn in (1, -1)])
    assert np.abs(corners_around(blunt) - corners).max() < 0.1


def test_a_disc_gets_a_square():
    angles = np.linspace(0, 2 * np.pi, 50)
    corners = corners_around(100 * np.column_stack([np.cos(angles), np.sin(angles)]))
    assert side_lengths(corners) == pytest.approx((200, 200), rel=0.01)
    assert area(corners) == pytest.approx(200**2, rel=0.01)
