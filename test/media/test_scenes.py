import cv2
import numpy as np
import pytest

from mitd_ros import MitdError
from mitd_ros.media import scenes

REFERENCE = scenes.picture("coffee")


def test_every_picture_is_credited_and_loads():
    credits = (scenes._FOLDER / "CREDITS.md").read_text()
    assert len(scenes.PICTURES) == credits.count(".jpg")
    for name in scenes.PICTURES:
        assert f"`{name}.jpg`" in credits
        assert scenes.picture(name).shape[2] == 3
    with pytest.raises(MitdError, match="coffee"):
        scenes.picture("tea")


def test_a_frontal_placement_has_the_size_and_centre_asked_for():
    placement = scenes.place(REFERENCE, size=300, centre=(200, 150))
    assert np.allclose(placement.corners, [(50, 50), (350, 50), (350, 250), (50, 250)])


def test_the_pose_projects_onto_the_corners():
    placement = scenes.place(REFERENCE, centre=(400, 200), tilt=40, axis=25, roll=70)
    pose = placement.pose(0.3)
    points = np.array([(-0.15, 0.1, 0, 1), (0.15, 0.1, 0, 1), (0.15, -0.1, 0, 1), (-0.15, -0.1, 0, 1)])
    rays = points @ (placement.k @ pose[:3]).T
    assert np.allclose(rays[:, :2] / rays[:, 2:], placement.corners)
    assert np.isclose(pose[2, 2], -np.cos(np.radians(40)))


@pytest.mark.parametrize("size", [60, 200, 500])
def test_a_pasted_mark_lands_where_the_homography_says(size):
    reference = cv2.circle(np.zeros((400, 600), np.uint8), (410, 130), 12, 255, cv2.FILLED)
    homography = scenes.place(reference, size=size, tilt=30, axis=50, roll=20).homography
    moments = cv2.moments(scenes.paste(reference, homography, np.zeros(scenes.SHAPE, np.uint8)))
    expected = cv2.perspectiveTransform(np.array([[(410.0, 130.0)]]), homography).ravel()
    assert np.allclose(np.array([moments["m10"], moments["m01"]]) / moments["m00"], expected, atol=0.1)


def test_fine_detail_does_not_alias():
    chequers = (np.indices((400, 400)).sum(axis=0) % 2 * 255).astype(np.uint8)
    frame = scenes.paste(
        chequers, scenes.place(chequers, size=70, roll=13).homography, np.zeros(scenes.SHAPE, np.uint8)
    )
    assert np.abs(frame[220:260, 300:340] - 127.5).max() < 8


def test_what_is_transparent_or_outside_leaves_the_background():
    wall, clear = scenes.backdrop("brick"), np.dstack((REFERENCE, np.zeros((400, 600), np.uint8)))
    assert np.array_equal(scenes.paste(clear, scenes.place(clear).homography, wall), wall)
    assert np.array_equal(scenes.paste(REFERENCE, scenes.place(REFERENCE, centre=(-300, 0)).homography, wall), wall)


def test_the_demo_is_repeatable_and_stays_in_view():
    assert np.array_equal(next(scenes.demo_clip()).image, next(scenes.demo_clip()).image)
    corners = np.array([scenes.demo_placement(REFERENCE, index).corners for index in range(scenes.DEMO_FRAMES)])
    assert (corners > 0).all()
    assert (corners < scenes.SHAPE[::-1]).all()
