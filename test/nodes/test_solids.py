"""Solids through the enroller's service and action, and on the detector's topics."""

import array

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import Point, Pose, Quaternion
from rclpy.action import ActionClient
from rig import CAMERA, PICTURE, Rig, wall
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from mitd_interfaces.action import Capture
from mitd_interfaces.msg import Can, Carton, File, View
from mitd_interfaces.srv import Enroll, ListTargets, RemoveTarget
from mitd_ros import Detector, Library
from mitd_ros.media.scenes import SHAPE, backdrop
from mitd_ros.media.shapes import quaternion, rotation_matrix
from mitd_ros.media.solid_scenes import CARTON_SIZE, carton_faces, face_corners, paste_carton, turned_pose
from mitd_ros.nodes.images import camera_info_message, image_message
from mitd_ros.nodes.probe import DISCOVERY

FACES, INFO = carton_faces(), camera_info_message(CAMERA, SHAPE, Header())
VIEW = View(image=image_message(PICTURE))
# The carton's front and right in millimetres, from its bottom left rear corner.
OBJ = """mtllib tea.mtl
v 0 0 90\nv 120 0 90\nv 120 140 90\nv 0 140 90\nv 120 0 0\nv 120 140 0
vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1
usemtl front\nf 1/1 2/2 3/3 4/4\nusemtl right\nf 2/1 5/2 6/3 3/4
"""
MTL = "newmtl front\nmap_Kd front.png\nnewmtl right\nmap_Kd right.png\n"


@pytest.fixture(scope="module")
def running():
    with Rig() as rig:
        rig.start("enroller")
        yield rig


@pytest.fixture
def rig(running):
    yield running
    running.unplug()
    for target in running.call(ListTargets, "list_targets").targets:
        assert running.call(RemoveTarget, "remove_target", name=target.name).success


def enroll(rig, **fields):
    answer = rig.call(Enroll, "enroll", name="tea", **fields)
    assert answer.success, answer.message
    assert answer.report.is_solid, answer.message
    return answer.report


def file(name, data):
    return File(name=name, data=array.array("B", data))


def frame(pose):
    return paste_carton(FACES, pose, wall())


def xyz(vector):
    return [vector.x, vector.y, vector.z]


def pose_message(pose):
    position, orientation = zip("xyz", pose[:3, 3], strict=True), zip("xyzw", quaternion(pose[:3, :3]), strict=True)
    return Pose(position=Point(**dict(position)), orientation=Quaternion(**dict(orientation)))


def test_a_mesh_keeps_its_frame_and_its_box_is_round_its_middle(rig):
    textures = [file(f"{face}.png", cv2.imencode(".png", FACES[face])[1].tobytes()) for face in ("front", "right")]
    report = enroll(rig, mesh=[file("tea.obj", OBJ.encode()), file("tea.mtl", MTL.encode()), *textures], scale=0.001)
    np.testing.assert_allclose(report.extent, CARTON_SIZE, atol=0.003)
    assert "covered: front, right;" in report.directions

    rig.start("detector")
    topics = (Detection3DArray, "detections_3d"), (MarkerArray, "markers"), (TFMessage, "/tf")
    located, markers, tf = (rig.listen(*topic) for topic in topics)
    rig.plug_in(info="camera_info")
    truth = turned_pose(35)
    rig.stream(frame(truth), lambda: tf and located and markers and len(markers[-1].markers) > 1, "a pose")
    (found,) = rig.answer(located, rig.send(frame(truth))).detections
    origin, turn = truth[:3, 3] - truth[:3, :3] @ CARTON_SIZE / 2, found.bbox.center.orientation
    np.testing.assert_allclose(rotation_matrix(*xyz(turn), turn.w), truth[:3, :3], atol=0.02)
    for position in (found.results[0].pose.pose.position, tf[-1].transforms[0].transform.translation):
        np.testing.assert_allclose(xyz(position), origin, atol=0.003)
    box = markers[-1].markers[1]
    for centre, size in ((found.bbox.center, found.bbox.size), (box.pose, box.scale)):
        np.testing.assert_allclose([xyz(centre.position), xyz(size)], [truth[:3, 3], CARTON_SIZE], atol=0.003)


def test_a_can_from_the_region_of_its_label(rig):
    label = View(image=image_message(backdrop("coffee")), region=[0.0, 100.0, 628.0, 240.0])
    report = enroll(rig, can=Can(label=label), diameter=0.1, height=0.12)
    np.testing.assert_allclose(report.extent, (0.1, 0.12, 0.1), atol=0.003)


def test_views_with_poses(rig):
    poses = [turned_pose(turn) for turn in range(0, 100, 14)]
    views = [View(image=image_message(frame(pose))) for pose in poses]
    views[0].region = [210.0, 110.0, 220.0, 265.0]
    report = enroll(rig, views=views, poses=[*map(pose_message, poses)], camera_info=INFO)
    np.testing.assert_allclose(report.extent, CARTON_SIZE, atol=0.004)
    (found,) = Detector(Library(rig.library)).detect(frame(turned_pose(50)), CAMERA)
    np.testing.assert_allclose(found.pose, turned_pose(50), atol=0.01)
    assert 0 < report.residual < 2


def test_solid_and_flat_insist(rig):
    """The views are enough for a solid to be tried, and do not join."""
    views = [View(image=image_message(PICTURE), region=[20.0, 20.0, 400.0, 300.0]), *[VIEW] * 7]
    neither, flat, solid, both = (
        rig.call(Enroll, "enroll", name="tea", views=views, width=0.15, replace=True, **dict.fromkeys(fields, True))
        for fields in ((), ("flat",), ("solid",), ("solid", "flat"))
    )
    assert [answer.success for answer in (neither, flat, solid, both)] == [True, True, False, False]
    assert "NOT A SOLID" in neither.message and "NOT A SOLID" not in flat.message
    assert solid.message in neither.report.assumed
    assert "not both" in both.message


def test_capture_from_four_corners_says_what_is_missing(rig):
    action, feedback = ActionClient(rig.node, Capture, "capture"), []
    rig.wait(action.server_is_ready, "the capture action")
    rig.plug_in(info="camera_info")
    rig.idle(DISCOVERY)
    corners = face_corners("front", turned_pose(0)).ravel().tolist()
    goal = Capture.Goal(name="tea", corners=corners, width=CARTON_SIZE[0], height=CARTON_SIZE[1], duration=600.0)
    handle = rig.result(action.send_goal_async(goal, lambda message: feedback.append(message.feedback)), "a handle")
    outcome = handle.get_result_async()
    rig.stream(frame(turned_pose(0)), lambda: feedback, "feedback")
    for turn in range(0, 361, 4):
        heard = len(feedback)
        rig.send(frame(turned_pose(turn)))
        rig.wait(lambda: len(feedback) > heard, "feedback")  # noqa: B023
    resting = frame(turned_pose(0))
    rig.stream(resting, lambda: feedback[-1].hint == "enough views", "the end of the turn")
    answer = rig.result(outcome, "the result").result
    assert (feedback[0].missing[:3], feedback[-1].missing) == (["right", "back", "left"], ["top", "bottom"])
    assert answer.report.is_solid, answer.message
    np.testing.assert_allclose(answer.report.extent, CARTON_SIZE, atol=0.003)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "has none"),
        ({"views": [VIEW], "can": Can(label=VIEW)}, "has views and can"),
        ({"views": [VIEW], "depth": 0.1}, "depth cannot be given with views"),
        ({"views": [VIEW], "poses": [Pose()]}, "give the camera_info"),
        ({"views": [VIEW], "poses": [Pose()] * 2, "camera_info": INFO}, "as many poses"),
        ({"views": [VIEW], "poses": [Pose(orientation=Quaternion(w=0.0))], "camera_info": INFO}, "unit quaternion"),
        ({"views": [VIEW], "camera_info": CameraInfo(width=640, height=480)}, "not calibrated"),
        ({"mesh": [File(name="tea.obj")]}, "send its bytes"),
        ({"mesh": [file("tea.obj", b"v")] * 2}, "name of its own"),
        ({"mesh": [file("tea.glb", b"no mesh")]}, "tea.glb"),
        ({"mesh": [file("tea.obj", b"v")], "add": True}, "add cannot be given with mesh"),
        ({"carton": Carton(front=VIEW), "width": 0.1}, "needs height and depth"),
        ({"carton": Carton(top=View(region=[1.0])), "width": 0.1, "height": 0.1, "depth": 0.1}, "the carton's top"),
        ({"can": Can(top=VIEW), "diameter": 0.1, "height": 0.1}, "needs its label"),
    ],
)
def test_mixed_and_incomplete_requests_are_refused(rig, fields, reason):
    answer = rig.call(Enroll, "enroll", name="tea", **fields)
    assert not answer.success
    assert reason in answer.message
