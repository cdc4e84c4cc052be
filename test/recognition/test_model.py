import cv2
import numpy as np
import pytest
from staging import PICTURES, scene

from mitd_ros import Camera, Detector
from mitd_ros.enrollment.training import learn
from mitd_ros.enrollment.views import checked_views
from mitd_ros.media.scenes import DEMO_K
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.model import ObjectModel, Placement


def test_a_patch_that_is_placed_off_the_origin_gives_the_pose_of_its_object():
    learnt, on_object = learn("box", checked_views([PICTURES["coffee"]], None), None, None).learnt, np.eye(4)
    on_object[:3] = np.column_stack([cv2.Rodrigues(np.array([0, np.pi / 2, 0]))[0], (0.05, 0, 0)])
    learnt.model.patches[0].placement = Placement(on_object, (0.3, 0.2))
    model = ObjectModel("box", learnt.model.patches)
    assert model.extent == pytest.approx((0, 0.2, 0.3))

    class Source:
        catalogue = Catalogue.of([learnt._replace(model=model)])

    frame, (truth,) = scene(("coffee", {"size": 300, "tilt": 30}))
    (found,) = Detector(Source()).detect(frame, Camera(DEMO_K))
    assert found.pose @ on_object == pytest.approx(truth.pose(0.3), abs=0.005)
