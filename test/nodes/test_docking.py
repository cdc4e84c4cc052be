"""The detector's `target_pose`, on one process."""

import numpy as np
import pytest
import robot_scenarios
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from hall import POSTERS, in_camera, miss, photo, placed, robot
from rig import Rig, facts
from robot_scenarios import DOCKS
from std_srvs.srv import Trigger

from mitd_interfaces.srv import Lock
from mitd_ros.nodes.poses import pose_matrix

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def running(posters):
    with Rig() as rig:
        rig.start("detector", library=posters.folder, tracking=False, remap={"target_pose": "detected_dock_pose"})
        rig.poses = rig.listen(PoseStamped, "detected_dock_pose")
        rig.plug_in(info="camera_info")
        rig.connect()
        yield rig


@pytest.fixture
def rig(running):
    assert running.set("pose_target", "camera").successful
    assert running.set("publish_pose", True).successful
    return running


def expect(rig, base, hanging, target):
    frame, headers = photo(base, hanging, RNG), []

    def step():
        headers.append(rig.show(frame).header)
        return next((pose for pose in rig.poses if pose.header in headers), None)

    assert miss(pose_matrix(rig.wait(step, "target_pose", 60).pose), in_camera(base, target))[0] < 0.02


def expect_none(rig, frame, **options):
    headers = [rig.show(frame, **options).header for _ in range(5)]
    rig.idle(0.05)
    assert not [pose for pose in rig.poses if pose.header in headers]


def test_a_robot_steers_from_3_m_to_its_dock(rig):
    robot_scenarios.drive_to_the_dock(rig, "detected_dock_pose")


def test_the_trigger_switches_it_and_each_start_chooses_the_dock_ahead(rig):
    left, right = robot(3, 2.6), robot(3, 2.1)
    expect(rig, right, DOCKS, DOCKS[0])
    for y in np.linspace(2.1, 2.6, 11):
        expect(rig, robot(3, y), DOCKS, DOCKS[0])
    off = rig.call(Trigger, "toggle_pose")
    expect_none(rig, photo(left, DOCKS, RNG))
    on = rig.call(Trigger, "toggle_pose")
    assert (off.success, off.message, on.success, on.message) == (True, "target_pose is off", True, "target_pose is on")
    expect(rig, left, DOCKS, DOCKS[1])


def test_a_lock_gives_the_pose_unless_another_target_is_chosen(rig):
    base = robot(3, 2)
    assert rig.call(Lock, "lock", name="coffee").success
    expect_none(rig, frame := photo(base, POSTERS, RNG))
    rig.status("pose_target is camera, but the detector is locked on coffee", frame=frame)
    rig.set("pose_target", "")
    expect(rig, base, POSTERS, POSTERS[1])
    rig.call(Trigger, "unlock")
    expect_none(rig, frame)


def test_the_bearing_is_of_the_same_copy_and_of_another_only_while_that_is_hidden(rig):
    base, bearings = robot(3, 2.6), rig.listen(Vector3Stamped, "bearing")
    assert rig.call(Lock, "lock", name="camera").success

    def assert_bearing(hanging, dock):
        frame, position = photo(base, hanging, RNG), in_camera(base, dock)[:3, 3]
        rig.find(frame, ["camera"] * len(hanging))
        ray = rig.answer(bearings, rig.show(frame).header).vector
        assert [ray.x, ray.y, ray.z] == pytest.approx(position / np.linalg.norm(position), abs=0.003)

    rig.stream(photo(base, DOCKS[:1], RNG), lambda: bearings, "a bearing")  # the copy aside has the older track
    rig.find(photo(base, DOCKS, RNG), ["camera"] * 2)
    for _ in range(2):
        rig.call(Trigger, "toggle_pose")
    expect(rig, base, DOCKS, DOCKS[1])
    assert_bearing(DOCKS, DOCKS[1])
    assert_bearing(DOCKS[:1], DOCKS[0])
    expect_none(rig, photo(base, DOCKS[:1], RNG))
    rig.call(Trigger, "unlock")


def test_a_name_that_is_not_enrolled_is_reported(rig):
    rig.set("pose_target", "Camera")
    rig.status("pose_target is 'Camera', which is not enrolled")


def test_a_frame_without_a_name_gives_no_pose(rig):
    expect_none(rig, photo(robot(3, 2), DOCKS, RNG), frame_id="")


def test_switched_off_with_no_listener_it_looks_at_no_frame(rig):
    """The last on this rig, which is deaf afterwards."""
    for subscription in list(rig.node.subscriptions):
        if subscription.topic_name.endswith(("detections", "observations", "bearing")):
            rig.node.destroy_subscription(subscription)
    rig.set("publish_pose", False)
    frame = photo(robot(3, 2), [placed("camera", 5, 2)], RNG)

    def is_resting(status):
        return float(facts(status)["input rate (Hz)"]) > 0 == float(facts(status)["output rate (Hz)"])

    rig.status(is_resting, frame=frame)
    rig.poses.clear()
    assert rig.call(Trigger, "toggle_pose").success
    rig.stream(frame, lambda: rig.poses, "target_pose")
