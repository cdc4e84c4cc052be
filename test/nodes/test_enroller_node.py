"""The enroller's services and its action."""

import array
import io

import cv2
import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from PIL import Image as Pillow
from rclpy.action import ActionClient
from rig import CAMERA, PICTURE, Rig, scene
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from mitd_interfaces.action import Capture
from mitd_interfaces.msg import View
from mitd_interfaces.srv import ListTargets, RemoveTarget
from mitd_ros import Camera, Detector, Library
from mitd_ros.limits import MAX_VIEWS
from mitd_ros.nodes.images import camera_info_message, image_message
from mitd_ros.nodes.probe import DISCOVERY

FRONT, PLACEMENT = scene(tilt=0, roll=0)
BOX = [*PLACEMENT.corners[0], *(PLACEMENT.corners[2] - PLACEMENT.corners[0])]


@pytest.fixture(scope="module")
def running():
    with Rig() as rig:
        rig.start("enroller", off_centre=True)
        rig.action = ActionClient(rig.node, Capture, "capture")
        rig.wait(rig.action.server_is_ready, "the capture action")
        rig.idle(DISCOVERY)
        yield rig


@pytest.fixture
def rig(running):
    yield running
    running.unplug()
    for name in listed(running):
        assert running.call(RemoveTarget, "remove_target", name=name).success


def listed(rig):
    return {target.name: target for target in rig.call(ListTargets, "list_targets").targets}


def file_view(data):
    return View(compressed=CompressedImage(format="jpeg", data=array.array("B", data)))


def assert_placed(rig, name, tolerance=2):
    frame, placement = scene()
    (found,) = Detector(Library(rig.library)).detect(frame)
    assert found.name == name
    np.testing.assert_allclose(found.corners, placement.corners, atol=tolerance)


def test_a_name_that_exists_needs_replace_or_add(rig):
    assert rig.enroll("cup").success
    refused = rig.enroll("cup")
    assert (refused.success, "cup" in refused.message) == (False, True)
    assert rig.enroll("cup", scene()[0], add=True).success
    assert listed(rig)["cup"].views == 2
    assert rig.enroll("cup", replace=True, width=0.2).success
    assert (listed(rig)["cup"].views, listed(rig)["cup"].width) == (1, 0.2)


def test_a_photo_file_is_turned_upright(rig):
    sideways, file, exif = np.rot90(PICTURE[..., ::-1]), io.BytesIO(), Pillow.Exif()
    exif[0x0112] = 6
    Pillow.fromarray(sideways).save(file, "JPEG", quality=95, exif=exif)
    assert rig.enroll("茶 cup", views=[file_view(file.getvalue())]).success
    assert_placed(rig, "茶 cup")


def test_regions(rig):
    assert rig.enroll("box", views=[View(image=image_message(FRONT), region=BOX)]).success
    assert_placed(rig, "box")
    frame, slanted = scene(tilt=25, axis=10, size=380)
    view = View(image=image_message(frame), region=slanted.corners.ravel().tolist())
    assert rig.enroll("box", views=[view], width=0.15, height=0.1, replace=True).success
    assert_placed(rig, "box")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"name": ""}, "name"),
        ({"views": []}, "view"),
        ({"views": [View()]}, "view 0 must have"),
        ({"views": [View()] * (MAX_VIEWS + 1)}, f"to {MAX_VIEWS} views"),
        ({"views": [file_view(b"/etc/hostname")]}, "view 0 is damaged"),
        ({"views": [View(image=Image(width=10**5, height=10**5, encoding="mono8", data=[0]))]}, "megapixels"),
        ({"views": [View(image=image_message(FRONT), region=[1.0, 2.0, 3.0])]}, "3 numbers"),
        ({"picture": np.full((200, 200), 128, np.uint8)}, "try"),
        ({"width": -1.0}, "width"),
        ({"width": float("nan")}, "width"),
    ],
)
def test_bad_requests_are_refused_with_a_reason(rig, fields, reason):
    answer = rig.enroll(**fields)
    assert not answer.success
    assert reason in answer.message.lower()
    assert listed(rig) == {}


def test_the_enrollers_off_centre_holds_for_a_requests_camera_info(rig):
    cropped = Camera([[600, 0, 100], [0, 600, 60], [0, 0, 1]], [-0.01, 0, 0, 0, 0])
    answer = rig.enroll(camera_info=camera_info_message(cropped, PICTURE.shape, Header()))
    assert answer.success, answer.message


def test_a_name_is_never_a_path(rig):
    (outside := rig.folder / "outside.mitd").write_text("mine")
    for name in ("../outside", str(outside)):
        assert not rig.call(RemoveTarget, "remove_target", name=name).success
        assert rig.enroll(name).success
    assert outside.read_text() == "mine"
    assert sorted(path.name for path in rig.folder.iterdir()) == ["enroller.log", "outside.mitd", "targets"]


def begin(rig, **fields):
    """Send a goal; return its handle, the future of its result, and a list that gathers its feedback."""
    feedback, goal = [], Capture.Goal(**{"name": "turned", "box": BOX, **fields})
    handle = rig.result(rig.action.send_goal_async(goal, lambda message: feedback.append(message.feedback)), "a handle")
    return handle, handle.get_result_async(), feedback


def test_capture_of_a_turning_object(rig):
    rig.plug_in()
    _, outcome, feedback = begin(rig, width=0.15, duration=15.0)
    rig.stream(FRONT, lambda: feedback, "feedback")
    for tilt in range(0, 50):
        heard = len(feedback)
        rig.send(cv2.GaussianBlur(scene(tilt=tilt, axis=90, roll=0)[0], (0, 0), 0.5))
        rig.wait(lambda: len(feedback) > heard or outcome.done(), "feedback")  # noqa: B023
    answer = rig.result(outcome, "the result")
    assert (answer.status, answer.result.success) == (GoalStatus.STATUS_SUCCEEDED, True), answer.result.message
    assert feedback[0].following
    assert feedback[0].hint
    np.testing.assert_allclose(np.reshape(feedback[0].corners, (4, 2)), PLACEMENT.corners, atol=2)
    assert len(answer.result.report.views) == feedback[-1].views > 1
    assert_placed(rig, "turned", tolerance=3)
    rig.wait(lambda: not rig.camera.get_subscription_count(), "the enroller to unsubscribe")


def test_a_capture_with_a_size_is_aborted_if_the_calibration_is_refused(rig):
    rig.plug_in(info="camera_info")
    rig.idle(DISCOVERY)
    outcome, foreign = begin(rig, width=0.15)[1], camera_info_message(CAMERA, FRONT.shape, Header(frame_id="rear"))
    rig.stream(FRONT, outcome.done, "the result", camera=foreign)
    answer = rig.result(outcome, "the result")
    assert (answer.status, listed(rig)) == (GoalStatus.STATUS_ABORTED, {})
    assert "it is for the frame 'rear'" in answer.result.message


def test_a_cancelled_capture_enrols_nothing(rig):
    rig.plug_in()
    handle, outcome, feedback = begin(rig, duration=600.0)
    rig.stream(FRONT, lambda: feedback, "feedback")
    assert "another capture" in rig.result(begin(rig, name="second")[1], "the refusal").result.message
    rig.result(handle.cancel_goal_async(), "the cancellation")
    assert rig.result(outcome, "the result").status == GoalStatus.STATUS_CANCELED
    assert listed(rig) == {}


def test_a_capture_that_cannot_work_is_aborted_with_a_reason(rig):
    def reason(**fields):
        outcome = begin(rig, **fields)[1]
        if rig.camera:
            rig.stream(FRONT, outcome.done, "the result")
        answer = rig.result(outcome, "the result")
        assert (answer.status, answer.result.success) == (GoalStatus.STATUS_ABORTED, False)
        return answer.result.message

    assert "no publisher" in reason()
    assert "not both" in reason(corners=PLACEMENT.corners.ravel().tolist())
    assert "either a box or corners" in reason(box=[0.0] * 4)
    assert "3 numbers" in reason(box=[0.0] * 4, corners=[1.0, 2.0, 3.0])
    assert "duration" in reason(duration=-1.0)
    assert rig.enroll("turned").success
    assert "enrolled already" in reason()
    rig.plug_in()
    assert "box" in reason(name="outside", box=[2000.0, 0.0, 50.0, 50.0])
