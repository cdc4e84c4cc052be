"""Faces are recovered to within 2 % of the object's size."""

import cv2
import numpy as np
import pytest
from shop_pictures import shop_picture

from mitd_ros.enrollment.shop_picture.creases import find_faces
from mitd_ros.enrollment.shop_picture.silhouette import find_silhouette
from mitd_ros.media.scenes import picture

PRINTS = picture("astronaut"), picture("coffee"), picture("chelsea")


def error(found, truth):
    return np.linalg.norm(found - truth, axis=1).max()


@pytest.mark.parametrize("gable", [False, True])
@pytest.mark.parametrize(("yaw", "elevation"), [(-35, 20), (-20, 5), (20, 15), (35, 5)])
def test_finds_the_front_and_the_side(yaw, elevation, gable):
    shot = shop_picture(*PRINTS, yaw=yaw, elevation=elevation, gable=gable, size=250, shadow=0.3, quality=92)
    front, *others = find_faces(shot.image, find_silhouette(shot.image))
    assert error(front, shot.faces["front"]) < 4
    assert min(error(face, shot.faces["right" if yaw > 0 else "left"]) for face in others) < 6


def test_finds_the_lid_of_a_box_seen_from_above():
    shot = shop_picture(*PRINTS, shape=(1, 1, 0.7), elevation=25)
    faces = find_faces(shot.image, shot.mask)
    assert len(faces) == 3
    assert min(error(face, shot.faces["top"]) for face in faces) < 5


def test_bands_of_print_are_no_creases():
    front = PRINTS[0].copy()
    front[:, :150], front[:100] = (40, 40, 200), (200, 60, 20)
    for yaw in (0, 25):
        shot = shop_picture(front, *PRINTS[1:], yaw=yaw, elevation=5)
        assert error(find_faces(shot.image, shot.mask)[0], shot.faces["front"]) < 5


def test_corners_are_in_the_pixels_of_a_large_picture():
    shot = shop_picture(*PRINTS)
    image = cv2.resize(shot.image, None, fx=6, fy=6)
    assert error(find_faces(image, find_silhouette(image))[0], (shot.faces["front"] + 0.5) * 6 - 0.5) < 6 * 5


@pytest.mark.parametrize(
    "corners",
    [
        [(0, 0), (511, 0), (511, 511), (0, 511)],
        [(100, 50), (400, 120), (400, 400), (100, 460)],
        [(200, 40), (450, 170), (310, 450), (60, 320)],
    ],
)
def test_a_flat_object_has_one_face(corners):
    mask = cv2.fillConvexPoly(np.zeros((512, 512), np.uint8), np.array(corners, np.int32), 1) > 0
    (face,) = find_faces(cv2.resize(PRINTS[0], (512, 512)), mask)
    assert error(face, corners) < 5


def test_a_can_has_one_face():
    mask = cv2.rectangle(np.zeros((300, 300), np.uint8), (90, 50), (210, 250), 1, cv2.FILLED)
    for y in (50, 250):
        cv2.ellipse(mask, (150, y), (60, 14), 0, 0, 360, 1, cv2.FILLED)
    (face,) = find_faces(cv2.resize(PRINTS[0], (300, 300)), mask > 0)
    assert error(face, [(90, 50), (210, 50), (210, 264), (90, 264)]) < 5


def test_any_mask_gives_convex_clockwise_faces():
    rng = np.random.default_rng(0)
    for _ in range(100):
        rows, cols = rng.integers(2, 120, 2)
        points = rng.integers(0, (cols, rows), (rng.integers(3, 9), 2)).astype(np.int32)
        mask = cv2.fillPoly(np.zeros((rows, cols), np.uint8), [points], 1) > 0
        for face in find_faces(PRINTS[0][:rows, :cols], mask):
            assert face.shape == (4, 2)
            assert cv2.isContourConvex(np.float32(face))
            assert cv2.contourArea(np.float32(face), True) > 0


def test_an_empty_mask_has_no_faces():
    assert find_faces(PRINTS[0], np.zeros(PRINTS[0].shape[:2], bool)) == []


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(ValueError, match="silhouette has shape"):
        find_faces(PRINTS[0], np.ones((5, 5), bool))
