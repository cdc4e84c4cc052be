import cv2
import numpy as np
from shots import WALLS, cluttered

from mitd_ros.enrollment.training import learn
from mitd_ros.enrollment.views import checked_views
from mitd_ros.media.scenes import picture
from mitd_ros.vision.geometry.homography import whole

TARGET = picture("astronaut")


def test_a_thumb_in_each_photo_is_in_no_template():
    photos, placements = zip(*cluttered(TARGET, WALLS[:4], 0.25), strict=True)
    for photo, placement, corner in zip(photos, placements, range(4), strict=True):
        edge, middle = placement.corners[corner], placement.corners.mean(0)
        cv2.line(photo, np.int32(edge).tolist(), np.int32((edge + middle) / 2).tolist(), (0, 255, 0), 40)
    result = learn("it", checked_views(photos, None), None, None)
    (patch,), (face,) = result.learnt.model.patches, result.faces
    onto = whole(face.grey.shape) @ patch.from_view @ placements[0].homography
    truth = cv2.warpPerspective(cv2.GaussianBlur(TARGET, (0, 0), 1), onto, face.grey.shape[::-1])
    inside = (face.mask > 0) & truth.any(2)
    is_thumb = face.colour[..., 1].astype(int) - face.colour[..., 2] > 120
    assert inside.mean() > 0.6
    assert is_thumb[inside].mean() < 0.002
    assert np.corrcoef(face.colour[inside].ravel(), truth[inside].ravel())[0, 1] > 0.96
