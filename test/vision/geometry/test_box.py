import pytest

from mitd_ros.vision.geometry.box import Box


def test_two_boxes_are_measured_against_each_other():
    box, other = Box(10, 10, 8, 2), Box(14, 10, 8, 8)
    assert Box.around(box.corners) == box
    assert (box.shared(other), box.overlap(other), box.distance(other)) == (8, 8 / 72, 0.5)
    assert box.shared(box.moved(0, 2)) == 0
    assert box.towards(other, 0.5) == pytest.approx((12, 10, 8, 4))
