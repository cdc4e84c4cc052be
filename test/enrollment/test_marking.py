"""References as people have them: a shop's picture, and a logo on nothing."""

import cv2
import numpy as np
import pytest
from shop_pictures import shop_picture
from shots import edges, misplacement, shot

from mitd_ros import Detector, Library
from mitd_ros.media.scenes import picture

FRONT, SIDE = (cv2.resize(picture(name), (300, 500), interpolation=cv2.INTER_AREA) for name in ("astronaut", "coffee"))
SHOP = shop_picture(FRONT, SIDE, picture("chelsea"), shape=(1.2, 2, 1.2), yaw=32, size=500, shadow=0.2)


@pytest.mark.parametrize(("face", "image"), [("front", FRONT), ("right", SIDE)])
def test_each_face_of_a_shop_picture_is_found_with_its_own_corners(tmp_path, face, image):
    library = Library(tmp_path)
    assert "face by face" in library.enroll("box", [SHOP.image]).views[0].detail
    frame, truth = shot(image, "brick", size=300, tilt=20, roll=10)
    (found,) = Detector(library).detect(frame)
    assert found.view == 0
    assert np.abs(found.corners - truth.corners).max() < 15
    assert misplacement(found, SHOP.faces[face], truth.corners) < 4


@pytest.mark.parametrize("options", [{"width": 0.2}, {"regions": [(0, 0, 500, 500)]}], ids=["size", "region"])
def test_a_size_or_a_region_keeps_the_picture_whole(tmp_path, options):
    library = Library(tmp_path)
    library.enroll("box", [SHOP.image], **options)
    (side,) = library.sides("box")
    assert side.outline == pytest.approx(edges(SHOP.image), abs=0.01)


@pytest.mark.parametrize(("ink", "ground"), [(0, 250), (255, 25), (0, 25), ((40, 60, 220), 250), ((40, 60, 220), 15)])
def test_a_logo_in_the_alpha_channel_is_found_on_light_and_dark(tmp_path, ink, ground):
    alpha, library = np.zeros((200, 560), np.uint8), Library(tmp_path)
    cv2.putText(alpha, "Brygga&Co", (10, 130), cv2.FONT_HERSHEY_COMPLEX, 2.9, 255, 7, cv2.LINE_AA)
    logo = np.dstack([np.full((200, 560, 3), ink, np.uint8), alpha])
    library.enroll("logo", [logo], width=0.3)
    logo[..., :3] = 255 if (ink, ground) == (0, 25) else ink  # as it is printed on a dark ground
    frame, truth = shot(logo, np.full((480, 640, 3), ground, np.uint8), size=320, tilt=20)
    (found,) = Detector(library).detect(frame)
    assert misplacement(found, edges(logo), truth.corners) < 2
    assert found.size[0] == 0.3
