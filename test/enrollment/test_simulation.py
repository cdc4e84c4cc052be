import cv2
import numpy as np
import pytest

from mitd_ros.enrollment.simulation import Face, Viewpoint, observe, render, shaken
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.geometry.homography import transform, whole


@pytest.mark.parametrize("viewpoint", [Viewpoint(150), Viewpoint(130, 1.7, 20, 4), Viewpoint(200, 5.5, views=14)])
def test_every_view_of_a_sheet_shows_a_spot_where_its_warp_puts_it(viewpoint):
    grey = cv2.GaussianBlur(cv2.circle(np.zeros((300, 400), np.uint8), (270, 110), 20, 255, -1), (0, 0), 4)
    spot = transform(np.linalg.inv(whole(grey.shape)), np.array([[270.0, 110]]))
    sheet = render(Face(grey), viewpoint)
    for image, mask, warps in (sheet, shaken(sheet, np.random.default_rng(0))):
        assert len(warps) == mask.max() == viewpoint.views
        for number, warp in enumerate(warps, 1):
            inner = cv2.erode(np.uint8(mask == number), np.ones((5, 5), np.uint8))
            moments = cv2.moments(cv2.subtract(image, 40) * inner)
            centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
            assert centre == pytest.approx(transform(warp, spot)[0], abs=0.3)


def test_features_of_all_views_lie_on_the_masked_face():
    grey, mask = np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8), np.zeros((200, 200), np.uint8)
    mask[:, :100] = 255
    sheet = render(Face(cv2.resize(grey, (200, 200)), mask), Viewpoint(130, 2, views=5))
    across, down = observe(Sift(), sheet)[0].affine_frames[:, 0].T
    assert len(across) > 200
    assert (across.min(), across.max(), down.min(), down.max()) == pytest.approx((-1, 0, -1, 1), abs=0.06)
