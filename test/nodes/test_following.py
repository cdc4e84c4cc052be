"""Tracks, locks and poses as a subscriber sees them."""

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, Vector3Stamped
from rig import CAMERA, NAME, PICTURE, WIDTH, Rig, names, scene, wall
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from mitd_interfaces.msg import Observation
from mitd_interfaces.srv import Lock
from mitd_ros import Library
from mitd_ros.media import scenes
from mitd_ros.media.shapes import quaternion
from mitd_ros.nodes.images import camera_info_message, decode

FRAME, PLACEMENT = scene()
OTHER = "astronaut"


@pytest.fixture(scope="module")
def running():
    with Rig() as rig:
        library = Library(rig.library)
        library.enroll(NAME, [PICTURE], width=WIDTH)
        library.enroll(OTHER, [scenes.picture(OTHER)])
        rig.start("detector")
        rig.plug_in(info="camera_info")
        rig.connect()
        rig.stream(FRAME, lambda: any(found.tf_frame for found in rig.observations[-1].observations), "a pose")
        yield rig


@pytest.fixture
def rig(running):
    """The module's detector, unlocked, and with its tracks forgotten."""
    assert running.call(Trigger, "unlock").success
    for _ in range(60):
        running.show(wall())
    return running


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def two(first, second):
    left = scene(first, size=220, centre=(170, 240))[0]
    return scene(second, left, size=220, centre=(470, 240))[0]


def test_acquired_held_and_lost(rig):
    (first,), (second,) = rig.find(FRAME).observations, rig.show(FRAME).observations
    assert (first.state, second.state, second.track_id) == (Observation.ACQUIRED, Observation.HELD, first.track_id)
    gone = rig.show(wall())
    assert (gone.observations, [(lost.name, lost.track_id) for lost in gone.lost]) == ([], [(NAME, first.track_id)])
    assert rig.show(wall()).lost == []
    (back,) = rig.find(FRAME).observations
    assert (back.state, back.track_id, back.tf_frame) == (Observation.ACQUIRED, first.track_id, first.tf_frame)


def test_pose_on_every_output(rig):
    solids, tfs = rig.listen(Detection3DArray, "detections_3d"), rig.listen(TFMessage, "/tf")
    arrays = rig.listen(MarkerArray, "markers")
    rig.find(FRAME)
    rig.stream(FRAME, lambda: solids and tfs and arrays, "the outputs of a pose")
    seen = rig.show(FRAME)
    (solid,), truth = rig.answer(solids, seen.header).detections, PLACEMENT.pose(WIDTH)
    pose, turn = solid.bbox.center, solid.bbox.center.orientation
    np.testing.assert_allclose(xyz(pose.position), truth[:3, 3], atol=0.003)
    assert abs(np.dot([turn.x, turn.y, turn.z, turn.w], quaternion(truth[:3, :3]))) > np.cos(np.radians(0.5))
    np.testing.assert_allclose(xyz(solid.bbox.size), [WIDTH, WIDTH * PICTURE.shape[0] / PICTURE.shape[1], 0], atol=1e-3)
    assert solid.results[0].pose.pose == pose
    assert np.linalg.eigvalsh(solid.results[0].pose.covariance.reshape(6, 6)).min() > 0

    rig.wait(lambda: tfs[-1].transforms[0].header == arrays[-1].markers[0].header == seen.header, "TF and markers")
    (transform,), (clear, plate, label) = tfs[-1].transforms, arrays[-1].markers
    assert transform.child_frame_id == seen.observations[0].tf_frame == f"{rig.namespace[1:]}/detector/{NAME}"
    assert (*xyz(transform.transform.translation), transform.transform.rotation) == (*xyz(pose.position), turn)
    assert (clear.action, plate.pose, label.text) == (Marker.DELETEALL, pose, f"{NAME} #{solid.id}")
    assert 0 < label.scale.x < label.scale.z  # the width of a space
    assert label.pose.position.y + label.scale.z / 2 < pose.position.y - plate.scale.y / 2  # clear of the plate


def test_copies_get_distinct_frames_and_a_target_without_a_size_gets_none(rig):
    seen = rig.find(two(PICTURE, PICTURE), (NAME, NAME))
    assert sorted(found.tf_frame.rpartition("detector/")[2] for found in seen.observations) == [NAME, f"{NAME}/2"]
    solids, frame = rig.listen(Detection3DArray, "detections_3d"), two(PICTURE, scenes.picture(OTHER))
    rig.stream(frame, lambda: solids, "3D detections")
    seen = rig.find(frame, (NAME, OTHER))
    assert [found.tf_frame for found in seen.observations if found.name == OTHER] == [""]
    assert names(rig.answer(solids, seen.header)) == [NAME]


def test_lock_on_a_name(rig):
    bearings, frame = rig.listen(Vector3Stamped, "bearing"), two(PICTURE, scenes.picture(OTHER))
    rig.find(frame, (NAME, OTHER))
    assert bearings == []
    assert rig.call(Lock, "lock", name=OTHER).success
    assert rig.find(frame, (OTHER,)).locked == OTHER
    rig.stream(frame, lambda: bearings, "a bearing")
    ray = np.linalg.solve(scenes.DEMO_K, [470, 240, 1])
    np.testing.assert_allclose(xyz(bearings[-1].vector), ray / np.linalg.norm(ray), atol=0.003)
    assert bearings[-1].header.frame_id == "optical"
    assert rig.call(Trigger, "unlock").success
    assert rig.find(frame, (NAME, OTHER)).locked == ""


def test_a_lock_on_a_removed_target_is_explained(rig):
    Library(rig.library).enroll("brief", [scenes.picture("chelsea")])
    assert rig.call(Lock, "lock", name="brief").success
    Library(rig.library).remove("brief")
    assert rig.status(lambda status: "no longer enrolled" in status.message, frame=FRAME).message.endswith(
        "call unlock"
    )


def test_lock_on_a_box_in_an_earlier_frame(rig):
    def plain_shape(x):
        frame = np.full((480, 640), 70, np.uint8)
        cv2.fillPoly(frame, [np.array([(x - 40, 280), (x + 45, 270), (x, 200)])], 200, cv2.LINE_AA)
        return cv2.GaussianBlur(frame, (0, 0), 1.5)

    headers = [rig.show(plain_shape(x)).header for x in range(100, 400, 6)]
    answer = rig.call(Lock, "lock", name="wedge", box=[40.0, 180.0, 120.0, 120.0], stamp=headers[0].stamp)
    assert answer.success, answer.message
    (found,) = rig.show(plain_shape(400)).observations
    assert (found.name, found.state) == ("wedge", Observation.ACQUIRED)
    np.testing.assert_allclose(found.centre, (400, 240), atol=2)


def test_diagnostics_warn_while_the_locked_object_is_lost(rig):
    rig.show(FRAME)
    assert rig.call(Lock, "lock", name="cup", box=[200.0, 160.0, 240.0, 160.0]).success
    assert rig.status("locked on cup, which is lost", frame=wall()).level == DiagnosticStatus.WARN
    rig.find(FRAME, ("cup",))
    assert rig.status("running", frame=FRAME).level == DiagnosticStatus.OK


def test_clicks_lock_only_where_a_parameter_asks_for_it(running):
    assert running.node.count_subscribers(f"{running.namespace}/debug_image_mouse_left") == 0
    with Rig() as rig:
        rig.start("detector", click_to_lock=True)
        rig.plug_in()
        mouse, pictures = (
            rig.node.create_publisher(Point, "debug_image_mouse_left", 10),
            rig.listen(Image, "debug_image"),
        )
        rig.connect(FRAME)
        rig.wait(mouse.get_subscription_count, "a listener to the mouse")
        (left, top), (right, bottom) = PLACEMENT.corners.min(0).round(), PLACEMENT.corners.max(0).round()
        mouse.publish(Point(x=right, y=top))
        cross = np.s_[int(top), int(right) - 10 : int(right) + 10]
        rig.stream(FRAME, lambda: pictures and (decode(pictures[-1])[cross] == 255).all(), "a cross")
        mouse.publish(Point(x=left, y=bottom))
        (found,) = rig.find(FRAME, ("box",)).observations
        np.testing.assert_allclose(found.centre, ((left + right) / 2, (top + bottom) / 2), atol=1)
        for _ in range(2):
            mouse.publish(Point(x=50.0, y=50.0))
        assert rig.find(FRAME, ()).locked == ""


@pytest.mark.parametrize(
    ("request_fields", "reason"),
    [
        ({"name": "nobody"}, "nobody"),
        ({"box": [1.0, 2.0]}, "x, y, width and height"),
        ({"box": [900.0, 900.0, 50.0, 50.0]}, "box"),
        ({"box": [float("nan")] * 4}, "box"),
        ({"box": [10.0, 10.0, 90.0, 90.0], "stamp": Time(sec=5)}, "no recent frame"),
    ],
)
def test_a_bad_lock_is_refused(running, request_fields, reason):
    assert running.call(Trigger, "unlock").success
    answer = running.call(Lock, "lock", **request_fields)
    assert not answer.success
    assert reason in answer.message
    assert running.show(FRAME).locked == ""


def test_rectified_frames_use_the_projection_of_a_remapped_camera_info(enrolled):
    info = camera_info_message(CAMERA, scenes.SHAPE, Header())
    info.k[[0, 4]], info.d = 400, [-0.3, 0.1, 0.0, 0.0, 0.0]
    with Rig() as rig:
        rig.start("detector", library=enrolled, remap={"image": "cam/image_rect_color", "camera_info": "calibration"})
        rig.plug_in("cam/image_rect_color", info="calibration")
        solids = rig.listen(Detection3DArray, "detections_3d")
        rig.stream(FRAME, lambda: solids and solids[-1].detections, "a pose", camera=info)
    position = solids[-1].detections[0].bbox.center.position
    np.testing.assert_allclose(xyz(position), PLACEMENT.pose(WIDTH)[:3, 3], atol=0.003)
