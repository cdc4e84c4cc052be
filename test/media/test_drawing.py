from dataclasses import replace

import numpy as np
import pytest

from mitd_ros import Camera, Detection
from mitd_ros.media import scenes
from mitd_ros.media.drawing import annotate, draw_features, side_by_side
from mitd_ros.media.lettering import lettering

PLACEMENT = scenes.place(np.zeros((200, 300)), size=300, centre=(320, 240))
FOUND = Detection("tea", 0.9, 0.1, 0, PLACEMENT.homography, PLACEMENT.corners, np.array([320, 240]), track_id=1)
LOCATED = replace(FOUND, size=(0.3, 0.2), pose=PLACEMENT.pose(0.3))


@pytest.mark.parametrize("shape", [(480, 640), (480, 640, 3), (480, 640, 4)])
def test_the_outline_and_label_are_drawn_on_a_copy(shape):
    image = np.zeros(shape, np.uint8)
    drawn = annotate(image, [FOUND])
    assert drawn.shape == (480, 640, 3)
    assert not image.any()
    assert all(drawn[y, x].any() for x, y in [(320, 140), (470, 240), (320, 340), (170, 240)])
    assert drawn[:134].any()
    assert not drawn[150:330, 180:460].any()


def test_the_axes_point_right_and_up_in_red_and_green():
    drawn = annotate(np.zeros((480, 640), np.uint8), [LOCATED], Camera(PLACEMENT.k))
    assert drawn[240, 380].argmax() == 2
    assert drawn[180, 320].argmax() == 1
    assert not drawn[240, 260].any()


def test_a_solid_gets_its_box_round_its_middle_with_faint_edges_behind():
    solid = replace(LOCATED, size=(0.2, 0.1), extent=(0.2, 0.1, 0.3), middle=np.array([0, 0, -0.15]))
    drawn = annotate(np.zeros((480, 640), np.uint8), [solid], Camera(PLACEMENT.k)).max(2)
    near, far, flat = (drawn[240, x - 1 : x + 2].max() for x in (220, 253, 170))
    assert near > 2 * far > 100
    assert not flat
    assert annotate(np.zeros((480, 640), np.uint8), [solid])[240, 170].any()


@pytest.mark.parametrize("shape", [(480, 640), (8, 8)])
@pytest.mark.parametrize("shift", [-1e12, -300, 400, 1e12])
def test_the_label_stays_in_the_picture_wherever_the_target_is(shape, shift):
    found = replace(FOUND, name="a long name " * 9, corners=FOUND.corners + shift)
    assert annotate(np.zeros(shape, np.uint8), [found]).any()


@pytest.mark.parametrize("names", [("чай", "сок"), ("绿茶", "红茶"), ("thé", "thè")])
def test_names_in_other_scripts_stay_distinct(names):
    first, second = (lettering(name, 16) for name in names)
    assert first.any()
    assert not np.array_equal(first, second)


def test_features_are_circled_and_sides_share_a_sheet():
    drawn = draw_features(np.zeros((480, 640), np.uint8), FOUND.corners, np.array([[300.0, 200, 20]]))
    assert drawn[200, 320].any()
    assert drawn[200, 300].max() > drawn[200, 320].max()
    assert not drawn[200, 310].any()
    sheet = side_by_side([np.full((10 + 30 * index, 50, 3), index, np.uint8) for index in range(4)], height=60)
    assert [sheet[y, x, 0] for x, y in [(40, 30), (120, 30), (200, 30), (40, 90)]] == [0, 1, 2, 3]
